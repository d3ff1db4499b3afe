"""Widgets that know nothing of projects."""
