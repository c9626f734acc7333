"""Builds the model's dispatches and routes."""
