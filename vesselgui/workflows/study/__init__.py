"""A whole cohort as one table: its rows, their ranking, and sorting, filtering and saving."""
