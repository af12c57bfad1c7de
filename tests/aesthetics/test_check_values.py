"""Pictures whose features can be worked out on paper."""

import itertools
import math

import numpy as np
import pytest
from scipy import ndimage
from skimage import data as sample_pictures

from fx.schemas.aesthetics import COLOUR_NAMES, GIST_SCALARS, GLCM_STATISTICS
from tests.aesthetics.pictures import (
    CHECKER,
    FLAT,
    RAMP,
    RED,
    STEP,
    features,
    from_grey,
    halves,
    noise,
    plain,
    scenery,
    stripes,
    transposed,
)

HSV = "hue_circular_variance saturation_mean value_mean saturation_sd value_sd"
EMOTION = "colour_valence colour_arousal colour_dominance"
SHARPNESS = "sharpness_mean sharpness_variance sharpness_min sharpness_max"
WAVELETS = [f"wavelet_{channel}{level}" for channel in "hsv" for level in (1, 2, 3, "_sum")]
GLCM = {channel: " ".join(f"glcm_{name}_{channel}" for name in GLCM_STATISTICS) for channel in "hsv"}
PICTURES = {
    "flat": FLAT,
    "step": STEP,
    "turned step": transposed(STEP),
    "red": RED,
    "white": plain(255),
    "skin": plain((224, 172, 140)),
    "red and green": halves((255, 0, 0), (0, 255, 0)),
    "cyan and grey": halves((0, 255, 255), 128),
    "64 colours": np.array(list(itertools.product((32, 96, 160, 224), repeat=3)) * 1024, np.uint8).reshape(256, -1, 3),
    "stripes(1)": stripes(1),
    "stripes(4)": stripes(4),
    "stripes(8)": stripes(8),
}


@pytest.mark.parametrize(
    ("picture", "names", "values"),
    [
        ("flat", HSV, "0 0 0.50196 0 0"),
        ("red and green", "hue_circular_variance", "0.50000"),
        ("cyan and grey", "hue_circular_variance hue_entropy", "0 0"),
        ("flat", EMOTION, "0.34635 -0.15561 -0.38149"),
        ("red", EMOTION, "0.91000 0.29000 -0.44000"),
        ("flat", "colourfulness", "75.30"),
        ("step", "colourfulness", "75.59"),
        ("64 colours", "colourfulness", "0"),
        ("flat", "colourfulness_hasler", "0"),
        ("red", "colourfulness_hasler", "85.53"),
        ("flat", "dark_channel", "0.50196"),
        ("step", "dark_channel", f"{123 / 256:.6f}"),
        ("flat", "colour_sensitivity", "0.35153"),
        ("white", "colour_sensitivity", "0.74540"),
        ("step", "colour_sensitivity", "0.37270"),
        ("flat", "edge_share", "0"),
        ("flat", "region_count region_share", "1 1"),
        ("step", "region_count region_share", "2 0.500000"),
        ("flat", "symmetry_horizontal symmetry_vertical", "1 1"),
        ("step", "symmetry_horizontal symmetry_vertical", "0 1"),
        ("turned step", "symmetry_horizontal symmetry_vertical", "1 0"),
        ("flat", "entropy", "0"),
        ("step", "entropy", "0.024819"),
        ("flat", SHARPNESS, "0 0 0 0"),
        ("step", SHARPNESS, "0.04418 0.00197 0 0.09388"),
        ("flat", " ".join(WAVELETS), "0 " * 12),
        ("flat", "tamura_coarseness tamura_contrast tamura_directionality", "32 0 0"),
        ("stripes(4)", "tamura_coarseness tamura_directionality", "10.453 1"),
        ("stripes(8)", "tamura_coarseness", "10.844"),
        ("step", "tamura_contrast", "0.500000"),
        *(("flat", GLCM[channel], "0 1 1 1") for channel in "hsv"),
        ("stripes(1)", GLCM["v"], "49 -1 0.5000 0.125000"),
        ("flat", " ".join(GIST_SCALARS), "0 " * 24),
        ("flat", "skin_share", "0"),
        ("skin", "skin_share", "1"),
        ("flat", "rms_contrast lightness_entropy hue_entropy", "0 0 0"),
        ("step", "rms_contrast lightness_entropy", "50 1"),
        ("red and green", "hue_entropy", "1"),
        ("flat", "balance", "0.0"),
        # All the mass is on one side of one axis, and three quarters on one side of each diagonal: (100 + 2 * 50) / 8.
        ("step", "balance", "25.0"),
    ],
)
def test_check_value_holds_to_the_digits_shown(picture, names, values):
    found = features(PICTURES[picture])
    for name, value in zip(names.split(), values.split(), strict=True):
        digits = len(value.partition(".")[2]) or 6
        assert found[name] == pytest.approx(float(value), abs=0.5 * 10**-digits), name


@pytest.mark.parametrize(
    ("colour", "name"),
    [
        (128, "grey"),
        (0, "black"),
        (255, "white"),
        ((255, 0, 0), "red"),
        ((0, 255, 0), "green"),
        ((0, 0, 255), "blue"),
        ((255, 255, 0), "yellow"),
        ((255, 140, 0), "orange"),
        ((128, 0, 128), "purple"),
    ],
)
def test_a_plain_colour_gets_its_own_name(colour, name):
    found = features(plain(colour, 8, 8))
    assert [found[f"{other}_share"] for other in COLOUR_NAMES] == [other == name for other in COLOUR_NAMES]


@pytest.mark.parametrize("picture", [STEP, transposed(STEP)])
def test_a_step_is_one_line_of_edges(picture):
    assert 0.003 < features(picture)["edge_share"] < 0.008


def test_transposing_swaps_the_symmetries():
    picture = scenery(90, 140, seed=1)
    found, turned = features(picture), features(transposed(picture))
    assert found["symmetry_horizontal"] == turned["symmetry_vertical"] != found["symmetry_vertical"]
    assert found["symmetry_vertical"] == turned["symmetry_horizontal"]


def test_blurring_a_photograph_lowers_its_sharpness_and_steepens_its_spectrum():
    photograph = sample_pictures.astronaut()
    sharp, soft = features(photograph), features(ndimage.gaussian_filter(photograph, (2, 2, 0)))
    assert soft["sharpness_mean"] < 0.8 * sharp["sharpness_mean"]
    assert soft["fourier_slope"] < sharp["fourier_slope"] - 0.5


def test_a_checker_has_only_the_finest_detail_of_value():
    found = features(CHECKER)
    expected = dict.fromkeys(WAVELETS, 0) | {"wavelet_v1": 1 / 3, "wavelet_v_sum": 1 / 3}
    assert {name: found[name] for name in WAVELETS} == pytest.approx(expected, abs=1e-6)


def test_noise_is_fine_undirected_and_white():
    found = features(from_grey(noise()[..., 0]))
    assert found["tamura_coarseness"] == pytest.approx(2.5, abs=0.15)
    assert found["tamura_directionality"] < 0.03
    assert found["fourier_slope"] == pytest.approx(0, abs=0.1)


@pytest.mark.parametrize(("picture", "index"), [(stripes(4), 8), (transposed(stripes(4)), 12)])
def test_stripes_excite_one_gabor_filter_most(picture, index):
    found = features(picture)
    means = [found[name] for name in GIST_SCALARS]
    assert np.argmax(means) == index
    assert max(means) == pytest.approx(0.4986, abs=5e-5)


def test_gist_of_stripes_by_scale():
    means = features(stripes(4))["gist"].reshape(16, 32).mean(axis=0)
    assert means[::8] == pytest.approx([0.2510, 0.4986, 0.3331, 0.0177], abs=5e-5)


def test_gist_orientations_turn_anticlockwise_from_upright():
    y, x = np.indices((256, 256))
    found = features(from_grey(128 + 100 * np.sin((x - y) * 0.7)))
    assert max(GIST_SCALARS, key=found.get) == "gist_s1_o2"


@pytest.mark.parametrize(
    ("picture", "name", "length", "k"),
    [(FLAT, "colour", 32, 1), (RED, "colour", 32, 3), (FLAT, "lbp", 59, 57), (RAMP, "lbp", 59, 39)],
)
def test_one_bin_of_every_block_is_full(picture, name, length, k):
    assert np.array_equal(features(picture)[name], np.tile(np.eye(length)[k], 16))


def test_a_flat_picture_has_no_gist_sift_or_spectrum():
    found = features(FLAT)
    assert np.array_equal(found["gist"], np.zeros(512))
    assert np.array_equal(found["sift"], np.zeros(2048))
    assert math.isnan(found["fourier_slope"])


def test_a_ramp_points_every_sift_cell_to_the_right():
    assert features(RAMP)["sift"] == pytest.approx(np.tile([0.25] + [0] * 7, 256), abs=1e-6)


@pytest.mark.parametrize("level", [0, 255])
def test_black_and_white_have_no_mass_to_balance(level):
    assert math.isnan(features(plain(level))["balance"])
