"""What Celery makes of the code and the commands: apps, settings, routes, tasks, workers."""
