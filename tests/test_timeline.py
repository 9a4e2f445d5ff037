"""Properties of chunks, segments and the feeding of encoders."""

import threading
from fractions import Fraction
from itertools import accumulate, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ladder.deliver import timeline
from ladder.deliver.fan_out import MOST_WAITING, fan_out
from ladder.workers import Workers

RATES = st.sampled_from([Fraction(24_000, 1001), Fraction(25), Fraction(30), Fraction(60_000, 1001)])


@st.composite
def titles(draw):
    """Key frames at most 2.5 s apart, the count of frames, and their rate."""
    fps = draw(RATES)
    edges = [0, *accumulate(draw(st.lists(st.integers(1, int(fps * 5 / 2)), min_size=1, max_size=200)))]
    return edges[:-1], edges[-1], fps


@given(titles())
def test_chunks_are_whole_gops_that_cover_the_title(title):
    keyframes, frames, fps = title
    chunks = timeline.chunks(*title)
    assert [frame for chunk in chunks for frame in chunk] == list(range(frames))
    assert all(chunk.start in keyframes and len(chunk) / fps < 2 * timeline.CHUNK_SECONDS for chunk in chunks)


@given(titles())
def test_segments_start_on_key_frames_and_stay_within_apples_limits(title):
    keyframes, frames, fps = title
    starts = timeline.segment_starts(*title, 6)
    seconds = [(stop - start) / fps for start, stop in pairwise((*starts, frames))]
    assert starts[0] == 0 and set(starts) <= set(keyframes)
    assert 1 <= timeline.target_duration(seconds) <= 6 and max(seconds) <= 6.45
    assert all(length >= 3.5 for length in seconds[:-1])


def test_even_gops_give_six_second_segments_and_a_last_frame_joins_the_one_before():
    assert timeline.segment_starts(range(0, 541, 60), 541, Fraction(30_000, 1001), 6) == [0, 180, 360]


@given(st.lists(st.tuples(st.fractions(Fraction(1, 60), 6, max_denominator=60), st.integers(1, 10**6)), min_size=1))
def test_the_peak_is_the_highest_rate_of_a_run_of_about_the_target(spans):
    runs = [spans[first:last] for last in range(len(spans) + 1) for first in range(last)]
    runs = [spans, *(run for run in runs if 3 <= sum(seconds for seconds, _ in run) <= 9)]
    rates = [8 * sum(size for _, size in run) / sum(seconds for seconds, _ in run) for run in runs]
    assert timeline.peak_bps(spans, 6) == pytest.approx(float(max(rates)))


@given(st.integers(0, 40), st.integers(1, 5), st.integers(1, 4))
def test_every_consumer_gets_every_item_in_order_and_reading_waits_for_them(count, consumers, jobs):
    taken = [[] for _ in range(consumers)]

    def items():
        for item in range(count):
            assert item - min(map(len, taken)) <= MOST_WAITING
            yield item

    with Workers(jobs) as workers:
        fan_out(items(), [got.append for got in taken], workers)
    assert taken == [list(range(count))] * consumers


def test_consumers_run_side_by_side():
    meeting = threading.Barrier(2, timeout=30)
    places = []
    with Workers(2) as workers:
        fan_out(range(5), [lambda _: places.append(meeting.wait())] * 2, workers)
    assert sorted(places) == [0] * 5 + [1] * 5
