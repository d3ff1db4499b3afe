"""Fine-tuning, as a child process runs it: on a snapshot, never on the project."""
