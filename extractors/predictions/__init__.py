"""Features that are a network's reading of a face or a frame: emotions, attributes and users' own models."""
