"""Silhouettes, and how they move."""
