"""Builds the model's tasks."""
