"""Runs in the interpreter that has the Celery under test, and perhaps no linter or pytest."""
