"""Files in and out: photographs, masks, folders and tables."""
