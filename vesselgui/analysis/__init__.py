"""What the models say about one photograph. Each module here is one analyser."""
