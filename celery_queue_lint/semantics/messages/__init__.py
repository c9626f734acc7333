"""Builds the model's dispatches, schedules and routes."""
