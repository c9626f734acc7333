"""Reads Python without running it. Knows nothing of Celery."""
