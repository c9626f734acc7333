- id: celery-queue-lint
  name: celery-queue-lint
  description: Checks Celery tasks, routes and workers for queue hygiene.
  entry: celery-queue-lint check
  language: python
  # A change to settings, or a deleted file, changes other files' findings.
  pass_filenames: false
  always_run: true
