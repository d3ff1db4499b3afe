"""Whether a picture can be measured: its kind, its visible field, its verdict and its disc."""
