"""Edits of the files that start workers."""
