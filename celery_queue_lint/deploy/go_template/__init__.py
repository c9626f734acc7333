"""Renders the Go templates of Helm charts."""
