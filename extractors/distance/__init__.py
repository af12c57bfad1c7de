"""How far the main person is from the camera."""
