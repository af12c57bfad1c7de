"""The fast code against libraries and plain references."""

import io
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.io import loadmat
from skimage import color, feature
from skimage import data as sample_pictures

from fx.extractors.aesthetics import colour_spaces, tamura
from fx.extractors.aesthetics.colour_names import cell_shares, name_table
from fx.extractors.aesthetics.edges import edge_share
from fx.extractors.aesthetics.entropy import local_entropy
from fx.extractors.aesthetics.images import Planes
from fx.extractors.aesthetics.layout import balance
from fx.extractors.aesthetics.lbp import pattern_codes
from fx.extractors.aesthetics.lightness import lightness_counts
from fx.extractors.aesthetics.regions import mean_shift, regions
from fx.extractors.aesthetics.resize import BILINEAR, BOX, resize, shrunk_size
from fx.schemas.aesthetics import PIXEL_SCALARS
from tests.aesthetics import reference
from tests.aesthetics.pictures import RAMP, features, noise, scenery

FLIPS_ON_ROUNDING = ("edge_share", "region_count", "region_share")
LOCAL = ("colour", "lbp", "gist", "sift")
seeds = st.integers(0, 10**6)
sides = st.integers(1, 300)


@pytest.fixture(scope="module")
def oasis(data):
    with zipfile.ZipFile(data / "oasis.zip") as archive:
        names = sorted(name for name in archive.namelist() if name.endswith(".jpg"))
        return [np.asarray(Image.open(io.BytesIO(archive.read(name))).convert("RGB")) for name in names[::3]]


def vectors(rgb):
    found = features(rgb)
    return {"scalars": np.array([found[name] for name in PIXEL_SCALARS]), **{name: found[name] for name in LOCAL}}


def test_on_photographs_every_feature_is_within_a_hundredth_of_its_spread(oasis):
    found = [vectors(rgb) for rgb in oasis]
    spreads = {name: np.std([each[name] for each in found], axis=0) for name in found[0]}
    spreads["scalars"] *= np.where(np.isin(PIXEL_SCALARS, FLIPS_ON_ROUNDING), 5, 1)
    for rgb, ours in list(zip(oasis, found, strict=True))[::20]:
        for name, expected in reference.describe(rgb, name_table()).items():
            assert np.flatnonzero(np.abs(ours[name] - expected) > 0.01 * spreads[name]).tolist() == [], name


@pytest.mark.parametrize(
    "rgb",
    [sample_pictures.astronaut(), scenery(701, 467, seed=2), scenery(33, 45, seed=3)],
    ids=["photograph", "shrunk", "enlarged"],
)
def test_every_feature_agrees_with_its_reference(rgb):
    ours, expected = vectors(rgb), reference.describe(rgb, name_table())
    ours["scalars"], expected["scalars"] = (
        dict(zip(PIXEL_SCALARS, each["scalars"], strict=True)) for each in (ours, expected)
    )
    assert ours["scalars"] == pytest.approx(expected["scalars"], rel=2e-3, abs=1e-6)
    assert ours["gist"] == pytest.approx(expected["gist"], abs=5e-4)
    for name in "colour", "lbp", "sift":
        assert ours[name] == pytest.approx(expected[name], abs=1e-5), name


def test_colour_names_are_the_published_tables_for_most_pixels(data, oasis):
    agrees = name_table() == loadmat(data / "w2c.mat")["w2c"].argmax(axis=1)
    assert np.mean([cell_shares(Planes(rgb)) @ agrees for rgb in oasis]) > 0.95
    assert agrees.mean() > 0.95


@given(sides, sides, sides, sides, seeds, st.sampled_from([(BILINEAR, "BILINEAR"), (BOX, "BOX")]))
def test_resizing_is_pillows_bit_for_bit(height, width, new_height, new_width, seed, kind):
    rgb, sizes = noise(height, width, seed), [(new_width, new_height), (width, new_height), (new_width, height)]
    for size, ours in zip(sizes, resize(rgb, sizes, kind[0]), strict=True):
        assert np.array_equal(ours, Image.fromarray(rgb).resize(size, Image.Resampling[kind[1]]))


@pytest.mark.parametrize(("height", "width"), [(1500, 2100), (1280, 720), (744, 500), (745, 500)])
def test_a_large_picture_is_resized_like_pillow(height, width):
    rgb, sizes = noise(height, width), [shrunk_size(width, height, 512), (256, 256)]
    for size, ours in zip(sizes, resize(rgb, sizes), strict=True):
        assert np.array_equal(ours, Image.fromarray(rgb).resize(size, Image.Resampling.BILINEAR))


def test_colour_spaces_are_scikit_images_even_at_the_edges_of_bins():
    rgb = np.vstack([noise(1000, 256), RAMP[:1]])
    planes, hsv = Planes(rgb), color.rgb2hsv(rgb).transpose(2, 0, 1)
    assert np.array_equal(planes.grey, reference.grey(rgb))
    assert np.abs(planes.hsv - hsv).max() < 1e-6
    for levels in 2, 8, 256:
        assert np.array_equal(colour_spaces.quantise(planes.hsv, levels), reference.quantised(hsv, levels))
    assert np.allclose(colour_spaces.to_luv(rgb).transpose(1, 2, 0), color.rgb2luv(rgb))
    assert np.allclose(colour_spaces.to_lab(rgb[0]), color.rgb2lab(rgb[0]))


def test_every_grey_and_a_sample_of_colours_fall_in_their_own_bins_of_lightness():
    """In a picture of few colours, one in the wrong bin would move many pixels."""
    rgb = np.vstack([noise(40, 256), RAMP[:1]])
    counts = lightness_counts(Planes(rgb)).reshape(256, -1).sum(axis=1)
    assert np.array_equal(counts, np.bincount(reference.quantised(color.rgb2lab(rgb)[..., 0] / 100, 256).ravel()))


@given(st.integers(32, 90), st.integers(32, 90), seeds)
def test_grey_features_are_exact_at_any_small_size(height, width, seed):
    grey = reference.grey(scenery(height, width, seed))
    assert edge_share(grey) == pytest.approx(reference.edges(grey), abs=2 / grey.size)
    assert local_entropy(grey) == pytest.approx(reference.local_entropy(grey))
    assert tamura.coarseness(grey) == pytest.approx(reference.coarseness(grey))
    assert tamura.contrast(grey) == pytest.approx(reference.tamura_contrast(grey))
    assert tamura.directionality(grey) == pytest.approx(reference.directionality(grey))
    assert balance(grey) == pytest.approx(reference.balance(grey))


@pytest.mark.parametrize("seed", range(3))
def test_mean_shift_comes_to_rest_where_the_plain_version_does(seed):
    rgb = scenery(50, 61, seed)
    luv = color.rgb2luv(rgb)
    modes = reference.mean_shift(luv)
    apart = np.linalg.norm(mean_shift(luv.transpose(2, 0, 1).astype(np.float32)).transpose(1, 2, 0) - modes, axis=2)
    assert np.mean(apart < 1e-3) > 0.998
    assert regions(rgb) == pytest.approx(reference.linked_regions(modes))


def test_noise_has_no_regions():
    assert regions(noise(64, 64)) == (0, 0)


def test_binary_patterns_are_scikit_images_except_at_ties():
    grey = reference.grey(sample_pictures.astronaut()[::2, ::2])
    ours = pattern_codes(grey)[2:-2, 2:-2]
    assert np.array_equal(ours, reference.lbp_codes(grey)[2:-2, 2:-2])
    assert np.mean(ours != feature.local_binary_pattern(grey, 8, 2)[2:-2, 2:-2]) < 0.005
