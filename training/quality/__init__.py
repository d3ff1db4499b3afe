"""Learn the verdict from simulated damage. `python -m training.quality --help` says how."""
