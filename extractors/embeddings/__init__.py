"""Deep features of frames and faces."""
