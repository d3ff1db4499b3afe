"""What a retina holds: the disc, and the vessels as a graph of centrelines."""
