"""Photographs, masks, the field of view and the working scale. No torch, no Qt."""
