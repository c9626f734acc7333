"""Changes a project's files: intents become text, which is read again before it is saved."""
