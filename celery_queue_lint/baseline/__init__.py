"""The baseline: it grandfathers what exists and lets nothing new in."""
