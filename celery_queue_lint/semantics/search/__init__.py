"""Finds the statements that matter to Celery."""
