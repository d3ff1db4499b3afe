"""Data sets, sampling, losses and the one training loop."""
