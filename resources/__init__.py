"""Shipped models, their cards, and the window's style."""
