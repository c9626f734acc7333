from celery_queue_lint.cli.main import main

raise SystemExit(main())
