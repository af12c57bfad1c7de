"""The shares of the eleven basic colour names (van de Weijer et al. 2009).

Their table cannot be shipped, so a network of 431 parameters, fitted by training/fit_colour_names.py, stands in for it.
"""

from functools import cache
from pathlib import Path

import numpy as np

from fx.extractors.aesthetics.colour_spaces import to_lab
from fx.extractors.aesthetics.histograms import histogram
from fx.extractors.aesthetics.images import Planes
from fx.schemas.aesthetics import COLOUR_NAMES

NETWORK_FILE = Path(__file__).with_name("colour_names.npz")
_CELLS = 32**3


def cell_shares(image: Planes) -> np.ndarray:
    """The share of the pixels in each cell of the RGB cube: cell R // 8 + 32 (G // 8) + 1024 (B // 8)."""
    red, green, blue = (channel.astype(np.uint16) >> 3 for channel in image.channels)
    return histogram(red + 32 * green + 1024 * blue, _CELLS) / red.size


def name_shares(cells: np.ndarray) -> np.ndarray:
    return np.bincount(name_table(), cells, len(COLOUR_NAMES))


@cache
def name_table() -> np.ndarray:
    """Each cell's likeliest name, as an index into COLOUR_NAMES."""
    with np.load(NETWORK_FILE) as network:
        values = cell_colours().astype(np.float32)
        for layer in network["first"], network["second"]:
            values = np.tanh(values @ layer[:-1] + layer[-1])
        return np.argmax(values @ network["output"][:-1] + network["output"][-1], axis=1)


def cell_colours() -> np.ndarray:
    """The network's input: L*a*b* at each cell's centre, scaled to about unit spread."""
    blue, green, red = 8 * np.indices((32, 32, 32)).reshape(3, -1) + 4
    return (to_lab(np.column_stack([red, green, blue])) - (50, 0, 0)) / 25
