"""Reads and writes the words that people type: durations, queue names and near misses."""
