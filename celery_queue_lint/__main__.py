from celery_queue_lint.cli.main import command

command()
