"""Edits of Python files. libcst finds a node, and only that range of the text changes."""
