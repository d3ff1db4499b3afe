"""Prediction + threshold + corrections = mask, and the tools that correct it. No Qt."""
