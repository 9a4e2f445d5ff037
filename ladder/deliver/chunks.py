"""Encodes a rung chunk by chunk. Finished chunks are kept on disk, so that a run can resume."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import av
import numpy as np

from ladder.caching import Arrays, Cache
from ladder.deliver.spot_checks import SpotChecker, frames_to_check
from ladder.deliver.timeline import backlog_bits, chunks
from ladder.errors import LadderError
from ladder.media.codecs import Packet
from ladder.media.encoding import FrameEncoder
from ladder.media.graph import Chain
from ladder.recipe import Recipe
from ladder.schema import Plan, Rung
from ladder.workers import Workers, give_back_memory

USUAL_BUFFER_START = 0.9  # the share of the buffer that x264 and x265 take to be there when they open
LEAST_TWO_PASS_KBPS = 20  # x264 refuses an average that would not pay for the headers of black frames


@dataclass(frozen=True)
class Chunk:
    recipe: Recipe
    frames: range
    """Of the source."""
    threads: int

    @cached_property
    def key(self) -> object:
        """All that its bytes depend on. Threads alter x265's headers, which must be the same in every chunk."""
        recipe = self.recipe
        options = recipe.in_pass(recipe.current_pass.number, "stats") if recipe.current_pass else recipe
        return (
            (recipe.source.identity(), self.frames, recipe.filters(), recipe.keyframes, recipe.zones),
            (recipe.encoder.version(), sorted(options.codec_options().items()), self.threads > 1),
        )


class RungEncoder:
    """Takes the reference's frames from `resumes_at` on, and ignores earlier ones."""

    def __init__(self, plan: Plan, rung: Rung, pass_number: int, threads: int, store: Cache, workers: Workers) -> None:
        self.recipe = plan.recipe(rung)
        self.frames_encoded = 0
        self._plan, self._rung, self._pass_number, self._threads = plan, rung, pass_number, threads
        self._store, self._workers = store, workers
        self._scale = Chain(replace(self.recipe, frame_step=1).filters())
        self._to_check = frames_to_check(self.recipe, rung)
        self._waiting = chunks(plan.keyframes, plan.source.frames, plan.source.fps)
        self._finished: list[Chunk] = []
        self._owed_bits = 0.0
        self._open: _OpenChunk | None = None
        while self._waiting and (entry := store.get((chunk := self._next_chunk()).key)):
            self._advance(chunk, entry)

    @property
    def resumes_at(self) -> int:
        return self._waiting[0].start if self._waiting else self._plan.source.frames

    def take(self, frames: Sequence[av.VideoFrame]) -> None:
        for reference in self._workers.until_stopped(frames):
            index = reference.pts
            assert index is not None
            if index < self.resumes_at:
                continue
            self._open = self._open or _OpenChunk(self._next_chunk(), self._to_check)
            if index % self.recipe.frame_step == 0:
                (scaled,) = self._scale(reference)
                self._open.encode(scaled, reference)
                self.frames_encoded += 1
            if index == self._open.chunk.frames[-1]:
                chunk, entry = self._open.chunk, self._open.finish(self._workers)
                self._open = None
                self._store.write(chunk.key, entry)
                self._advance(chunk, entry)
                del entry
                give_back_memory()

    def entries(self) -> Iterator[Arrays]:
        """What each chunk holds. Its frame numbers count from the title's first encoded frame."""
        for chunk in self._finished:
            if not (entry := self._store.get(chunk.key)):
                raise LadderError(f"{self._store.folder}: a finished chunk was lost during the run; run again")
            yield entry

    def _next_chunk(self) -> Chunk:
        frames, rung = self._waiting[0], self._rung
        recipe = self.recipe.chunk(frames.start, frames.stop)
        if rung.two_pass_kbps:
            recipe = replace(recipe, two_pass_kbps=max(round(rung.two_pass_kbps * self._share(frames)), 1))
            first_pass = Chunk(recipe.in_pass(1, "stats"), frames, self._threads)
            stats = self._store.folder / hashlib.sha256(repr(first_pass.key).encode()).hexdigest()[:40]
            recipe = recipe.in_pass(self._pass_number, stats)
        # A new encoder must not spend buffer that the chunk before has already spent.
        left = rung.bufsize_kbps - self._owed_bits / 1000
        if left < USUAL_BUFFER_START * rung.bufsize_kbps and recipe.encoder.caps_peak:
            recipe = replace(recipe, buffer_start_kbits=max(int(left), 1))
        return Chunk(recipe, frames, self._threads)

    def _share(self, frames: range) -> float:
        """These frames' planned bitrate over the title's."""
        kbps = np.repeat(np.maximum(self._rung.gop_kbps, LEAST_TWO_PASS_KBPS), list(map(len, self._plan.gops())))
        return float(kbps[frames.start : frames.stop].mean() / kbps.mean())

    def _advance(self, chunk: Chunk, entry: Arrays) -> None:
        self._finished.append(chunk)
        del self._waiting[0]
        # The empty frame stands for the next chunk's first.
        sizes = [*entry["packets"][:, -1].tolist(), 0]
        self._owed_bits = backlog_bits(sizes, self._rung.maxrate_kbps, self.recipe.fps, self._owed_bits)[-1]


class _OpenChunk:
    def __init__(self, chunk: Chunk, to_check: list[int]) -> None:
        recipe = chunk.recipe
        self.chunk = chunk
        self._is_trial = bool(recipe.current_pass and recipe.current_pass.number == 1)
        self._encoder = FrameEncoder(recipe, global_header=True, threads=chunk.threads)
        self._header = self._encoder.context.extradata
        self._first = recipe.encoded_index(chunk.frames.start)
        self._checker = SpotChecker(recipe, to_check, self._first, self._header)
        self._table: list[tuple[int, int, bool, int]] = []
        self._data = bytearray()

    def encode(self, scaled: av.VideoFrame, reference: av.VideoFrame) -> None:
        if not self._is_trial:
            self._checker.expect(reference)
        self._keep(self._encoder.encode(scaled))

    def finish(self, workers: Workers) -> Arrays:
        packets, mse = self._encoder.finish(workers.until_stopped)
        self._keep(packets)
        return self._checker.finish() | {
            "header": np.frombuffer(self._header or b"", np.uint8),
            "data": np.frombuffer(self._data, np.uint8),
            "packets": np.array(self._table, np.int64).reshape(-1, 4),
            "mse": np.array(mse),
        }

    def _keep(self, packets: list[Packet]) -> None:
        for packet in () if self._is_trial else packets:
            assert packet.pts is not None and packet.dts is not None
            self._table.append((self._first + packet.pts, self._first + packet.dts, packet.is_keyframe, packet.size))
            self._data += memoryview(packet)
            self._checker.observe(packet)


def stored_packets(entry: Arrays) -> Iterator[Packet]:
    """A chunk's packets, in coding order. Their times count frames."""
    data, start = entry["data"].data, 0
    for pts, dts, is_key, size in entry["packets"].tolist():
        packet: Packet = av.Packet(size)  # its own buffer has the padding that parsers read into
        packet.update(data[start : start + size])
        packet.pts, packet.dts, packet.duration, packet.is_keyframe = pts, dts, 1, bool(is_key)
        start += size
        yield packet
