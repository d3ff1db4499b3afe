"""Agreement between masks. No torch."""
