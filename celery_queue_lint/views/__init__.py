"""Views of the model for people. None of them analyses anything itself."""
