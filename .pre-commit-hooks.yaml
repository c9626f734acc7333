- id: celery-queue-lint
  name: celery-queue-lint
  description: Checks Celery tasks, routes and workers for queue hygiene.
  entry: celery-queue-lint check
  language: python
  # A change to settings, or a deleted file, changes other files' findings.
  pass_filenames: false
  always_run: true

- id: celery-queue-lint-changes
  name: celery-queue-lint (changes)
  description: Checks what a commit adds, and what it breaks for messages that are already queued.
  entry: celery-queue-lint check --against HEAD
  language: python
  pass_filenames: false
  always_run: true
  # After the commit, HEAD is the working tree, and nothing would be compared.
  stages: [pre-commit]
