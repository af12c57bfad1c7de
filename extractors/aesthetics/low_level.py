"""Every feature that needs only pixels, by the name of its column."""

import math

import numpy as np

from fx.extractors.aesthetics import colour, lightness, tamura
from fx.extractors.aesthetics.colour_names import cell_shares, name_shares
from fx.extractors.aesthetics.edges import edge_share
from fx.extractors.aesthetics.entropy import local_entropy
from fx.extractors.aesthetics.gist import block_gist
from fx.extractors.aesthetics.glcm import glcm_statistics
from fx.extractors.aesthetics.images import Planes
from fx.extractors.aesthetics.layout import balance, symmetry
from fx.extractors.aesthetics.lbp import block_patterns
from fx.extractors.aesthetics.regions import regions
from fx.extractors.aesthetics.sharpness import sharpness
from fx.extractors.aesthetics.sift import block_sift
from fx.extractors.aesthetics.spectrum import fourier_slope
from fx.extractors.aesthetics.wavelet import wavelet_details
from fx.schemas.aesthetics import COLOUR_NAMES, GIST_SCALARS, GLCM_STATISTICS, PIXEL_SCALARS, SMALLEST_TEXTURED_SIDE


def describe(working: Planes, square: Planes) -> tuple[dict[str, float], dict[str, np.ndarray]]:
    """The scalars, with NaN for those that the picture is too small for, and the four local descriptors."""
    scalars = dict.fromkeys(PIXEL_SCALARS, math.nan) | _colour(working) | _light(working, square)
    if min(working.rgb.shape[:2]) >= SMALLEST_TEXTURED_SIDE:
        scalars |= _texture(working)
    local = {
        "colour": colour.block_colours(square),
        "lbp": block_patterns(square.grey),
        "gist": block_gist(square),
        "sift": block_sift(square.grey),
    }
    scalars.update(zip(GIST_SCALARS, local["gist"].mean(axis=0), strict=False))
    return scalars, {name: blocks.astype(np.float32).ravel() for name, blocks in local.items()}


def _colour(image: Planes) -> dict[str, float]:
    hues, cells = colour.hue_counts(image), cell_shares(image)
    bins = colour.coarse_shares(cells)
    (saturation, saturation_sd), (value, value_sd) = map(colour.mean_and_sd, image.hsv[1:])
    valence, arousal, dominance = colour.emotion(saturation, value)
    return {
        "hue_circular_variance": colour.hue_circular_variance(hues),
        "hue_entropy": colour.hue_entropy(hues),
        "saturation_mean": saturation,
        "value_mean": value,
        "saturation_sd": saturation_sd,
        "value_sd": value_sd,
        "colour_valence": valence,
        "colour_arousal": arousal,
        "colour_dominance": dominance,
        "colourfulness": colour.colourfulness(bins),
        "colourfulness_hasler": colour.hasler_suesstrunk(image),
        **{f"{name}_share": share for name, share in zip(COLOUR_NAMES, name_shares(cells), strict=True)},
        "dark_channel": colour.dark_channel(image),
        "colour_sensitivity": colour.sensitivity(bins),
        "skin_share": colour.skin_share(image),
    }


def _light(working: Planes, square: Planes) -> dict[str, float]:
    levels = lightness.lightness_counts(working)
    horizontal, vertical = symmetry(working.grey)
    mean, variance, lowest, highest = sharpness(square.grey)
    return {
        "rms_contrast": lightness.rms_contrast(levels),
        "lightness_entropy": lightness.lightness_entropy(levels),
        "symmetry_horizontal": horizontal,
        "symmetry_vertical": vertical,
        "balance": balance(working.grey),
        "sharpness_mean": mean,
        "sharpness_variance": variance,
        "sharpness_min": lowest,
        "sharpness_max": highest,
        "fourier_slope": fourier_slope(square.grey),
    }


def _texture(image: Planes) -> dict[str, float]:
    count, share = regions(image.rgb)
    scalars = {
        "region_count": count,
        "region_share": share,
        "edge_share": edge_share(image.grey),
        "entropy": local_entropy(image.grey),
        "tamura_coarseness": tamura.coarseness(image.grey),
        "tamura_contrast": tamura.contrast(image.grey),
        "tamura_directionality": tamura.directionality(image.grey),
    }
    for channel, plane in zip("hsv", image.hsv, strict=True):
        details = wavelet_details(plane)
        scalars |= {f"wavelet_{channel}{level}": detail for level, detail in enumerate(details, 1)}
        scalars[f"wavelet_{channel}_sum"] = sum(details)
        scalars.update(zip((f"glcm_{name}_{channel}" for name in GLCM_STATISTICS), glcm_statistics(plane), strict=True))
    return scalars
