"""What a Python file says, before anything is evaluated."""
