"""Reads deployment files into the command lines that they run. One format a file."""
