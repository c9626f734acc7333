"""An app's effective settings."""
