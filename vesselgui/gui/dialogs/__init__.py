"""What the menus ask and run."""
