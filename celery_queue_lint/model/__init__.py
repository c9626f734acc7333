"""What the linter knows about a project: frozen facts, each value with its origin."""
