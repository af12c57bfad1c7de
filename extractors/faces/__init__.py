"""Faces: detection, the mesh, tracks, and the extractors that write them."""
