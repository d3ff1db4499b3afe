"""The photograph with its overlay, and the pointer on it."""
