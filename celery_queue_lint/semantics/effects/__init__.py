"""What the bodies of tasks do, followed through the project's own calls."""
