"""Where each message goes."""
