"""Measures of expression from the 68 landmarks, (n, 2, 68)."""

import numpy as np


def smile(landmarks: np.ndarray) -> np.ndarray:
    """0 to 1, from the mouth's width over the distance between the outer eye corners."""
    width = np.linalg.norm(landmarks[:, :, 54] - landmarks[:, :, 48], axis=1)
    eyes = np.linalg.norm(landmarks[:, :, 45] - landmarks[:, :, 36], axis=1)
    return 1 / (1 + np.exp(-30 * (width / eyes - 0.63)))
