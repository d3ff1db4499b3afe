"""What the window shows and what can be done to it. Commands change it, and widgets observe it."""
