"""Image aesthetics after Wei and Stillwell (2017): colour, composition, texture, local descriptors, body and face."""
