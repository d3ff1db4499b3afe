"""The project file: images, edits, approvals and tuned models."""
