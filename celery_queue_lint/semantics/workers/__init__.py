"""Builds the model's workers."""
