"""The parts that planning rests on, each against an independent way to the same answer."""

import json
import time
from dataclasses import replace
from types import SimpleNamespace

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import landscape

from ladder.caching import Cache
from ladder.config import Config
from ladder.config.values import Size
from ladder.encoder import find_encoder
from ladder.errors import InputError
from ladder.media.compare import ScalingLossMeter
from ladder.media.decoding import reference_frames
from ladder.media.graph import Chain
from ladder.media.inspection import inspect
from ladder.quality.ssim import frame_k
from ladder.recipe import Recipe, downscale
from ladder.search.analysis import analyse
from ladder.search.features import Cells, Stretches
from ladder.search.keyframes import GopRule
from ladder.search.pool import Pool
from ladder.search.prior import Prior
from ladder.search.process import CELL_TERMS, JITTER, STRETCH_TERMS, Process, cell_terms, stretch_terms
from ladder.search.spool import BUDGET_BYTES, frame_bytes
from ladder.search.trial import encode_stretch
from ladder.search.work import Work
from ladder.workers import Allowance, Workers


def test_k_from_a_lattice_is_close_to_k_from_every_window():
    luma = landscape(1280, 720, seed=3)
    variances = np.lib.stride_tricks.sliding_window_view(luma, (8, 8))[::4, ::4].var(axis=(2, 3), ddof=1)
    sigma = np.sqrt(variances + 1e-6)
    assert frame_k(luma) == pytest.approx((sigma / (2 * variances + 58.5225)).mean() / sigma.mean(), rel=0.01)


def test_a_few_exact_frames_give_the_whole_scaling_loss(clip):
    size, source = Size(416, 234), inspect(clip, Config(), Cache())
    with Workers(2) as workers:
        estimated = analyse(source, [size], Work(Cache(), workers)).scaling_loss(size)
    exact = list(map(ScalingLossMeter(downscale(size)), reference_frames(source)))
    assert estimated.mean() == pytest.approx(np.mean(exact), rel=0.02)


@pytest.mark.parametrize(("name", "tolerance"), [("x264", 0.03), ("x265", 0.08)])
def test_a_probe_has_the_key_frame_that_it_would_have_in_mid_title(clip, name, tolerance):
    config, source = Config(), inspect(clip, Config(), Cache())
    recipe = Recipe(source, find_encoder(name, config), config, Size(256, 144), 1, 30, gop_frames=30)
    pictures = [frame.to_ndarray() for frame in Chain(recipe.filters()).run(reference_frames(source))][:60]
    frames = [av.VideoFrame.from_ndarray(picture, format="yuv420p") for picture in pictures]
    in_title = encode_stretch(recipe, frames, opens_title=True).frame_bytes[30]
    assert encode_stretch(recipe, frames[30:]).frame_bytes[0] == pytest.approx(in_title, rel=tolerance)


@pytest.mark.parametrize("length", [48, 35])
def test_a_gop_that_is_shown_the_next_comes_out_as_in_the_title(clip, length):
    config, source = Config(), inspect(clip, Config(), Cache())
    recipe = Recipe(source, find_encoder("x264", config), config, Size(256, 144), 1, 30, gop_frames=48)
    frames = list(Chain(recipe.filters()).run(reference_frames(source)))
    uneven = recipe if length == 48 else replace(recipe, keyframes=(0, length))
    in_title = encode_stretch(uneven, frames, opens_title=True).frame_bytes[:length].sum()
    alone, shown = (
        encode_stretch(recipe, frames[:length], frames[length : length + tail], opens_title=True) for tail in (0, 17)
    )
    assert len(shown.packets) == len(shown.frame_mse) == length
    assert shown.frame_bytes.sum() == pytest.approx(in_title, rel=0.02)
    assert alone.frame_bytes.sum() < 0.975 * in_title


def test_quick_options_barely_change_a_probe(clip):
    config, source = Config(), inspect(clip, Config(), Cache())
    recipe = Recipe(source, find_encoder("x264", config), config, Size(416, 234), 1, 30, gop_frames=48)
    frames = list(Chain(recipe.filters()).run(reference_frames(source)))[:48]
    real, quick = (encode_stretch(replace(recipe, quick=quick), frames) for quick in (False, True))
    assert 0 < abs(quick.frame_bytes.sum() / real.frame_bytes.sum() - 1) < 0.05
    assert quick.frame_mse.sum() == pytest.approx(real.frame_mse.sum(), rel=0.05)


@given(
    st.integers(1, 20_000),
    st.integers(2, 130),
    st.sampled_from([(1280, 720), (1920, 1080), (3840, 2160)]),
    st.booleans(),
)
def test_the_decode_keeps_all_that_the_pool_offers_and_no_more_than_fits(frames, gop_frames, size, lean):
    source = SimpleNamespace(frames=frames, size=Size(*size), bit_depth=8)
    pool = Pool.of(source, GopRule(gop_frames), with_tails=True)
    pool = pool.lean(frames) if lean else pool
    gops = [range(start, min(start + gop_frames, frames)) for start in range(0, frames, gop_frames)]
    kept = set(filter(pool.is_spooled, range(frames)))
    assert pool.stretches(gops) and len(kept) <= BUDGET_BYTES // frame_bytes(source)
    for stretch in pool.stretches(gops):
        assert kept >= set(range(stretch.start, min(stretch.stop + pool.tail_frames * (stretch in gops), frames)))


def test_a_prior_of_another_shape_is_refused(tmp_path):
    prior = Prior.load().model_dump()
    prior["rate"]["weights"] = prior["rate"]["weights"][:-1]
    (file := tmp_path / "prior.json").write_text(json.dumps(prior))
    with pytest.raises(InputError, match=r"fit_prior\.py"):
        Prior.load(str(file))


@given(st.integers(0, 1000), st.integers(0, 9))
def test_the_process_agrees_with_the_textbook_formulas(seed, seen):
    random, count = np.random.default_rng(seed), 12
    starts, shortness, probed = random.integers(0, [[5], [2], [2]], (3, count)) * 1.0
    ones = np.ones(count)
    stretches = Stretches(
        starts, 48 - 31 * shortness, shortness, probed, random.normal(size=(count, 9)), ones, ones, ones
    )
    cells = Cells.of([(random.choice([1, 4, 6]), random.choice([23, 30]), False, 1) for _ in range(count)])
    variances, residuals = random.uniform(0, 0.01, (len(STRETCH_TERMS), len(CELL_TERMS))), random.normal(size=seen)
    process = Process(variances, stretches[:seen], cells[:seen], residuals)
    full = np.einsum("ab,aij,bij->ij", process.variances, stretch_terms(stretches, stretches), cell_terms(cells, cells))
    gain = full[:, :seen] @ np.linalg.inv(full[:seen, :seen] + JITTER * np.eye(seen))
    assert process.mean(stretches, cells).diagonal() == pytest.approx(gain @ residuals, abs=1e-6)
    assert process.sums(stretches, np.eye(count), cells)[1] == pytest.approx(full - gain @ full[:seen], abs=1e-6)


def test_an_allowance_is_never_overdrawn_and_starves_no_one():
    allowance, held, together = Allowance(5), [], []

    def task(amount):
        with allowance.holding(amount):
            held.append(amount)
            time.sleep(0.002)
            together.append(list(held))
            held.remove(amount)

    with Workers(6) as workers:
        list(workers.map(task, [3, 2, 9, 4, 1, 1] * 5, ahead=30))
    assert len(together) == 30 and all(amounts == [9] or sum(amounts) <= 5 for amounts in together)
