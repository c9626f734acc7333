"""Evaluates as much of a project's code as a question needs, without running it."""
