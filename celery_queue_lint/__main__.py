from celery_queue_lint.cli.main import command

raise SystemExit(command())
