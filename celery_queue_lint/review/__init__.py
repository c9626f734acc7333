"""Sets the findings of a change against those that were there before it."""
