"""Finds config that Celery ignores or refuses."""
