"""MSIQ against its author's package, and the geometry verdict on single pictures."""

import msiq as authors
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from support import landscape

from ladder.geometry import describe_luma, judge

PICTURE = landscape(320, 180, seed=3)


def resized(picture, width, height):
    return np.asarray(Image.fromarray(picture).resize((width, height), Image.Resampling.LANCZOS)).clip(16, 235)


def verdict(reference, encode, bit_depth=8):
    return judge([describe_luma(reference)], [describe_luma(encode, bit_depth)])


@given(st.integers(16, 400), st.integers(16, 400), st.booleans(), st.floats(0.15, 1))
def test_raw_values_agree_with_the_authors_package(width, height, mirrored, brightness):
    reference = (16 + (PICTURE - 16) * brightness).astype(np.uint8)
    encode = resized(reference[:, ::-1] if mirrored else reference, width, height)
    intensities = [(picture - 16.0) / 219 for picture in (reference, encode)]
    found = verdict(reference, encode)
    assert found.msiq_rmse == pytest.approx(authors.msiq(*intensities), rel=1e-3, abs=1e-6)
    weighted = authors.msiq(*intensities, distance="weighted", weighting="inverse_order")
    assert found.msiq_w == pytest.approx(weighted, rel=1e-3, abs=1e-6)


@given(st.integers(36, 360), st.floats(0.05, 1))
def test_uniform_scaling_passes_at_any_size_and_brightness(half_height, brightness):
    reference = (16 + (PICTURE - 16) * brightness).astype(np.uint8)
    found = verdict(reference, resized(reference, 2 * round(half_height * 16 / 9), 2 * half_height))
    assert found.ok, found.cause


def test_ten_bits_describe_the_same_picture():
    assert verdict(PICTURE, PICTURE.astype(np.uint16) * 4, bit_depth=10).msiq_rmse < 1e-6


@pytest.mark.parametrize("level", [0, 16, 17, 128, 255])
def test_a_flat_picture_passes_with_finite_figures(level):
    found = verdict(np.full((180, 320), level, np.uint8), np.full((90, 160), level, np.uint8))
    assert found.ok
    assert found.msiq_normalised < 1e-3


def test_a_blank_encode_fails():
    assert verdict(PICTURE, np.full_like(PICTURE, 16)).cause == "the picture is blank"
