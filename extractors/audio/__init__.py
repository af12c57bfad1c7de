"""The voice: loudness, pitch, speech activity and spectrum."""
