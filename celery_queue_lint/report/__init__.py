"""Writes findings out. One format a file."""
