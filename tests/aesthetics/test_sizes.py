"""Pictures of every shape give values in the codebook's ranges, or NaN where it says so."""

import math
import re

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from fx.extractors.aesthetics.resize import shrunk_size
from fx.schemas.aesthetics import (
    AESTHETICS,
    AESTHETICS_LOCAL,
    BODY_AND_FACE,
    COLOUR,
    COLOUR_NAMES,
    COMPOSITION,
    PIXEL_SCALARS,
    TEXTURE,
)
from tests.aesthetics.pictures import features, noise, plain

NEED_32_PIXELS = {name for name in PIXEL_SCALARS if re.match("edge_|region_|entropy|wavelet_|tamura_|glcm_", name)}


def test_the_papers_groups_have_its_4111_features():
    assert [len(group) for group in (COLOUR, COMPOSITION, TEXTURE, BODY_AND_FACE)] == [22, 5, 56, 12]
    lengths = {field.name: field.type.list_size for field in AESTHETICS_LOCAL.columns[3:]}
    assert lengths == {"colour": 512, "lbp": 944, "gist": 512, "sift": 2048}


@pytest.mark.parametrize(
    ("size", "shrunk"),
    [
        ((500, 400), (500, 400)),
        ((6000, 4000), (512, 341)),
        ((5, 1024), (3, 512)),
        ((9000, 1), (512, 1)),
        ((1, 1), (1, 1)),
    ],
)
def test_the_working_size_rounds_half_up_and_never_enlarges(size, shrunk):
    assert shrunk_size(*size, 512) == shrunk


@pytest.mark.parametrize(("height", "width"), [(1, 1), (1, 700), (700, 1), (2, 3), (31, 200), (200, 31), (60, 1000)])
def test_a_narrow_picture_lacks_only_the_features_that_need_room(height, width):
    found = features(noise(height, width))
    assert {name for name in PIXEL_SCALARS if math.isnan(found[name])} - {"fourier_slope"} == NEED_32_PIXELS


def test_one_pixel_has_the_values_of_a_flat_picture():
    one, flat = features(plain((200, 40, 90), 1, 1)), features(plain((200, 40, 90)))
    for name in flat.keys() - NEED_32_PIXELS - {"balance"}:
        assert one[name] == pytest.approx(flat[name], abs=1e-6, nan_ok=True), name


@given(st.integers(1, 600), st.integers(1, 600), st.sampled_from([2, 3, 256]), st.integers(1, 40))
@example(32, 32, 2, 1)
def test_values_keep_to_their_ranges(height, width, levels, grain):
    coarse = noise(height // grain + 1, width // grain + 1, seed=height) // (256 // levels) * (255 // levels)
    found = features(coarse.repeat(grain, axis=0).repeat(grain, axis=1)[:height, :width])
    for name in PIXEL_SCALARS:
        span = AESTHETICS.arrow.field(name).metadata[b"range"].decode()
        if " to " in span and not math.isnan(found[name]):
            low, high = map(float, span.split(" to "))
            assert low - 1e-6 <= found[name] <= high + 1e-6, name
    assert sum(found[f"{name}_share"] for name in COLOUR_NAMES) == pytest.approx(1)
    for name in "colour", "lbp":
        assert found[name].reshape(16, -1).sum(axis=1) == pytest.approx(np.ones(16), abs=1e-5)
    assert found["gist"].min() >= 0
    assert 0 <= found["sift"].min() <= found["sift"].max() <= 1
