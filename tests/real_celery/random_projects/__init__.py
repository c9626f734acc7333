"""Random Celery projects, spelt in the many ways that people spell them."""
