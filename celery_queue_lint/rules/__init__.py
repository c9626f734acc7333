"""One rule a file: a pure function of the model. Its docstring is its page."""
