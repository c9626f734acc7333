"""One reader for each format of launcher."""
