"""SSIM of somebody else's encode, from its PSNR or MSE and the source's cached k."""

from typing import Literal

import numpy as np

from ladder.caching import Cache
from ladder.config import Config, load_config
from ladder.config.source import SourceOptions
from ladder.config.values import Record, Size, size_name
from ladder.errors import InputError
from ladder.estimating import exact
from ladder.estimating.frame_errors import FrameErrors, as_mse, from_log, spread
from ladder.estimating.logs import Measure, is_possible, read_log
from ladder.files import StrPath
from ladder.geometry import SHAPE_LIMIT
from ladder.media.inspection import inspect
from ladder.media.opening import open_local
from ladder.media.source import Source
from ladder.media.tracks import video_stream
from ladder.pairing import inspect_both
from ladder.progress import Progress, silent
from ladder.quality import ssim
from ladder.quality.calibration import calibrated_mean
from ladder.search.analysis import Analysis, analyse
from ladder.search.work import Work
from ladder.select.sizes import SMALLEST_SIDE, fit, usual_sizes
from ladder.workers import Workers

Kind = Literal["average", "per-frame"]

# The interval's half width: shares of the scaling loss and of the coding loss, and a constant.
# scripts/estimate_errors.py counts how often it holds.
MARGIN, CALIBRATED_MARGIN = (0.1, 0.5, 0.002), (0.02, 0.1, 0.0005)
SUSPICIOUS_DB = 3


class Estimate(Record):
    ssim: float
    """Of luma, after a bicubic upscale to the source's size."""
    ssim_interval: tuple[float, float]
    """Meant to hold the real SSIM nine times in ten."""
    kind: Kind
    """Whether one figure was given for the title, or one for each frame."""
    calibrated_frames: int
    """How many frames of the encode were measured exactly."""
    k: float
    """The mean of the frames' k."""
    mse: float
    """The mean, on the 8-bit scale."""
    psnr: float
    scaling_loss: float
    coding_loss: float
    width: int
    height: int
    notes: tuple[str, ...] = ()


def estimate(
    video: StrPath,
    config: Config | StrPath | None = None,
    *,
    psnr: float | None = None,
    mse: float | None = None,
    log: StrPath | None = None,
    size: str | tuple[int, int] | None = None,
    encoded: StrPath | None = None,
    cache_dir: StrPath | None = None,
    jobs: int | None = None,
    progress: Progress = silent,
    **settings: object,
) -> Estimate:
    """Give one of `psnr`, `mse` and `log`: the luma error at `size`. With `encoded`, a few frames calibrate it."""
    if [psnr, mse, log].count(None) != 2:
        raise InputError("give exactly one of psnr, mse and log")
    measure: Measure = "mse" if psnr is None else "psnr"
    figure = mse if psnr is None else psnr
    if figure is not None and not is_possible(figure, measure):
        raise InputError(f"{figure:g} is not a possible {measure.upper()}")
    logged = None if log is None else read_log(log)
    options, work = load_config(config, **settings), Work(Cache(cache_dir), Workers(jobs), progress)
    source, encode = _inspected(video, encoded, options, work.cache)
    measured_at = _size(size, source, encode)
    try:
        errors = logged and from_log(logged, source, encode)
    except ValueError as error:
        raise InputError(f"{log}: {error}") from error
    average = None if figure is None else float(as_mse(figure, measure, source.bit_depth))
    with work.workers:
        checked = exact.measure(source, encode, measured_at, work) if encode else None
        # With all the usual sizes, one decode serves every rung that a script goes on to ask about.
        analysis = analyse(source, {*usual_sizes(source.size), measured_at}, work)
    if errors:
        return _estimate("per-frame", errors, analysis, measured_at, checked)
    assert average is not None
    return _estimate("average", spread(average, analysis.k), analysis, measured_at, checked)


def _inspected(video: StrPath, encoded: StrPath | None, options: Config, cache: Cache) -> tuple[Source, Source | None]:
    """The reference takes the encode's bit depth, in whose units the error was measured."""
    if encoded is None:
        return inspect(video, options, cache), None
    index = inspect(encoded, SourceOptions(), cache).stream
    with open_local(encoded) as container:
        samples = video_stream(container, index).codec_context.format
    if samples and samples.components[0].bits > 8:
        options = options.model_copy(update={"bit_depth": 10})
    return inspect_both(video, encoded, options, cache)


def _size(given: str | tuple[int, int] | None, source: Source, encode: Source | None) -> Size:
    if given is None:
        return (encode or source).size
    try:
        name = size_name(given if isinstance(given, str) else Size(*given))
    except ValueError as error:
        raise InputError(f"size: {error}") from error
    size = fit(source.size, name) if name.endswith("p") else Size(*map(int, name.split("x")))
    if encode and size not in (encode.size, source.size):
        raise InputError(f"size is {size}, but {encode.name} is shown as {encode.size}; leave size out")
    if size.width > source.width * (1 + SHAPE_LIMIT) or size.height > source.height * (1 + SHAPE_LIMIT):
        raise InputError(f"size {size} reaches past {source.name}, which is shown as {source.size}")
    if min(size) < SMALLEST_SIDE:
        raise InputError(f"size {size} is too small: the least is {SMALLEST_SIDE}x{SMALLEST_SIDE}")
    return size


def _estimate(
    kind: Kind, errors: FrameErrors, analysis: Analysis, size: Size, checked: exact.ExactFrames | None
) -> Estimate:
    source, notes = analysis.source, []
    frames, scaling_losses = errors.frames(source), analysis.scaling_loss(size)
    coding_losses = analysis.k[frames] * errors.mse
    scaling, coding = float(scaling_losses[frames].mean()), float(coding_losses.mean())
    if checked:
        given = errors.at(checked.frames)
        level = 1 if errors.in_place else checked.mse.sum() / (given.sum() + 1e-9)
        sampled = analysis.k[checked.frames] * given * level
        coding = calibrated_mean(coding_losses, sampled, checked.coding_loss)
        scaling = calibrated_mean(scaling_losses[frames], scaling_losses[checked.frames], checked.scaling_loss)
        said, found = ssim.psnr(given.mean()), ssim.psnr(checked.mse.mean())
        if abs(said - found) > SUSPICIOUS_DB:
            notes.append(f"the measured frames have {found:.1f} dB, not {said:.1f}: are the figures of this encode?")
    elif source.stored_colour.video_range != source.colour.video_range:
        notes.append("the source is taken as tone-mapped to SDR; if the encode is HDR, give --keep-hdr")
    if errors.step != 1:
        notes.append(f"the log is taken to have {float(source.fps / errors.step):.5g} frames a second")
    margin = np.dot(CALIBRATED_MARGIN if checked else MARGIN, (scaling, coding, 1))
    low, value, high = np.clip(1 - scaling - coding + np.array([-margin, 0, margin]), 0, 1)
    return Estimate(
        ssim=value,
        ssim_interval=(low, high),
        kind=kind,
        calibrated_frames=len(checked.frames) if checked else 0,
        k=analysis.k.mean(),
        mse=errors.mse.mean(),
        psnr=ssim.psnr(errors.mse.mean()),
        scaling_loss=scaling,
        coding_loss=coding,
        width=size.width,
        height=size.height,
        notes=tuple(notes),
    )
