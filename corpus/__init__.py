"""Compares two revisions of the linter on real projects. Run it as `python -m corpus FOLDER`."""
