"""Fine-tuning, as a child process runs it: on a copy of the labels, never on the project."""
