"""Decoding: a file in, upright pictures with true times out."""
