"""What evaluating code does to Celery's own objects."""
