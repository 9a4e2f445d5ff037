"""The same part of the same frame, from the source and the rungs, where the ladder is at its worst."""

import base64
import csv
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np

from ladder.caching import Cache
from ladder.config.values import Size
from ladder.deliver.figures import FRAME_TABLE
from ladder.errors import InputError
from ladder.files import StrPath
from ladder.media.colour import Colour, StoredColour
from ladder.media.decoding import reference_frames
from ladder.media.fingerprint import locate
from ladder.media.graph import Chain, Filter, scale
from ladder.media.opening import open_local
from ladder.media.pictures import luma
from ladder.media.source import Source
from ladder.reporting.view import LadderView
from ladder.schema import Plan, Rung
from ladder.workers import Workers

CROP = Size(240, 160)
MOST_PICTURES = 8
"""On a page. They are lossless, and this many of pure noise take 1.3 MB."""
MOST_PIXELS_DECODED, FRAME_OVERHEAD_PIXELS = 300 * 1920 * 1080, 100_000
"""To reach the frame in a source that must be read from its start."""


class Picture(NamedTuple):
    caption: str
    address: str


@dataclass(frozen=True)
class Crops:
    seconds: float
    size: Size
    box: tuple[float, float, float, float]
    """Left, top, width and height, as shares of the frame."""
    overview: str
    pictures: list[Picture]
    notes: list[str]


class Encodes(NamedTuple):
    """Where the frames come from."""

    folder: Path
    source: StrPath | None
    """The video's path, if it has moved."""
    cache: Cache
    jobs: int | None = None


def worst_crops(view: LadderView, encodes: Encodes, most: int) -> Crops | None:
    """At most `most` pictures. None unless some rung's file is at hand."""
    source = view.plan.source
    picked = np.linspace(0, len(view.rows) - 1, min(len(view.rows), most - 2)).round().astype(int)
    rungs = [view.rows[row].rung for row in picked if (encodes.folder / f"{view.rows[row].rung.name}.mp4").is_file()]
    if not rungs:
        return None
    index = worst_frame(view.plan, view.worst.rung, encodes.folder)
    frames, notes = _frames(source, rungs, index, encodes)
    if not frames:
        return None
    if source.hdr:
        notes.append("these pictures are tone-mapped to SDR")

    upscale = [scale(source.width, source.height, "bicubic")]
    shown = {name: Chain(upscale)(frame)[0] for name, frame in frames.items()}
    best, least = next(iter(shown.values())), next(reversed(shown.values()))
    size = Size(min(CROP.width, source.width), min(CROP.height, source.height))
    left, top = _most_changed(best, least, size)
    crop = Filter("crop", {"w": size.width, "h": size.height, "x": left, "y": top})
    shrink = min(size.width / source.width, size.height / source.height)
    small = Size(*(2 * max(round(side * shrink / 2), 1) for side in source.size))
    return Crops(
        seconds=float(index / source.fps),
        size=size,
        box=(left / source.width, top / source.height, size.width / source.width, size.height / source.height),
        overview=_png(best, scale(*small, "area"), small, source),
        pictures=[Picture(name, _png(frame, crop, size, source)) for name, frame in shown.items()],
        notes=notes,
    )


def worst_frame(plan: Plan, rung: Rung, folder: Path) -> int:
    """Of the source frames in the rung's worst GOP that every rung holds, the one with the lowest SSIM.

    In a short title only the GOP's start is searched, or decoding the frame would add much to the cost of encoding.
    """
    gop = plan.gops()[rung.gop_ssim.index(min(rung.gop_ssim))][: max(plan.source.frames // 20, 8)]
    steps = {other.name: round(plan.source.fps / other.fps) for other in plan.rungs}
    shared, step = gop[:: int(np.lcm.reduce([*steps.values()]))], steps[rung.name]
    with suppress(OSError, ValueError, LookupError, TypeError, csv.Error):
        with (folder / FRAME_TABLE.format(rung.name)).open(encoding="utf-8") as table:
            lines = [table.readline(), *islice(table, gop.start // step, -(-gop.stop // step))]
        ssims = [float(row["ssim"]) for row in csv.DictReader(lines)]
        return min(shared, key=lambda index: ssims[(index - gop.start) // step])
    return shared[len(shared) // 2]


def _frames(
    source: Source, rungs: Sequence[Rung], index: int, encodes: Encodes
) -> tuple[dict[str, av.VideoFrame], list[str]]:
    """By caption, from the best down, with a note on each that cannot be had."""
    frames, notes = {}, []
    with Workers(encodes.jobs) as workers:
        original = workers.submit(partial(_source_frame, source, index, encodes))
        decoded = [workers.submit(partial(_rung_frame, encodes.folder, rung, index / source.fps)) for rung in rungs]
        try:
            frames["the source"] = original.result()
        except InputError as error:
            if encodes.source is not None:
                locate(source, encodes.source, encodes.cache)  # a wrong --source is an error, not a note
            notes.append("the source is left out: " + str(error).rpartition(": ")[2])
        for rung, future in zip(rungs, decoded, strict=True):
            if frame := future.result():
                frames[rung.name] = frame
            else:
                notes.append(f"{rung.name}.mp4 is damaged, or is not that rung")
    return frames, notes


def _rung_frame(folder: Path, rung: Rung, seconds: Fraction) -> av.VideoFrame | None:
    with suppress(InputError, av.FFmpegError, IndexError), open_local(folder / f"{rung.name}.mp4") as container:
        stream = container.streams.video[0]
        assert stream.time_base
        stream.codec_context.thread_count = 1
        stream.codec_context.open()  # dav1d would keep for good the skip_frame that it was opened with
        pts = round(seconds * stream.time_base.denominator / stream.time_base.numerator)
        container.seek(pts, stream=stream)
        for packet in container.demux(stream):
            # Frames that no other refers to need no decoding, unless one is the frame wanted.
            stream.codec_context.skip_frame = "DEFAULT" if packet.pts == pts else "NONREF"
            for frame in packet.decode():
                if frame.pts is None or frame.pts >= pts:
                    return frame if frame.pts == pts and (frame.width, frame.height) == rung.size else None
    return None


def _source_frame(source: Source, index: int, encodes: Encodes) -> av.VideoFrame:
    to_decode = (source.timing.skipped + index) * (source.size.pixels + FRAME_OVERHEAD_PIXELS)
    if source.access != "seekable" and to_decode > MOST_PIXELS_DECODED:
        raise InputError("it can only be read from its start, and this frame is far from there")
    with closing(reference_frames(locate(source, encodes.source, encodes.cache), start=index)) as frames:
        return next(frames)


def _most_changed(first: av.VideoFrame, second: av.VideoFrame, size: Size) -> tuple[int, int]:
    """The corner of the window of this size in which two frames differ most."""
    error = np.square(luma(first)[::2, ::2].astype(np.float32) - luma(second)[::2, ::2])
    sums = np.pad(error.cumsum(0, np.float64).cumsum(1), ((1, 0), (1, 0)))
    width, height = size.width // 2, size.height // 2
    windows = sums[height:, width:] - sums[height:, :-width] - sums[:-height, width:] + sums[:-height, :-width]
    top, left = np.unravel_index(windows.argmax(), windows.shape)
    return 2 * int(left), 2 * int(top)


def _png(frame: av.VideoFrame, part: Filter, size: Size, source: Source) -> str:
    stored = StoredColour(**dict(source.colour), hdr=source.hdr)
    in_sdr = stored.filters(Colour(), size, "yuv444p") if source.hdr else [source.colour.tagging()]
    to_rgb = scale(*size, "bicubic+accurate_rnd+full_chroma_int"), Filter("format", {"pix_fmts": "rgb24"})
    filters = [part, *in_sdr, *to_rgb]
    # Built anew, since colour tags would end up in the file and shift it in some browsers.
    picture = av.VideoFrame.from_ndarray(Chain(filters)(frame)[0].to_ndarray(), format="rgb24")
    encoder = av.VideoCodecContext.create("png", "w")
    encoder.width, encoder.height, encoder.pix_fmt, encoder.thread_count = *size, "rgb24", 1
    encoder.options = {"pred": "paeth", "compression_level": "3"}
    data = b"".join(map(bytes, (*encoder.encode(picture), *encoder.encode(None))))
    return "data:image/png;base64," + base64.b64encode(data).decode()
