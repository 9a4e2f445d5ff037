"""Titles with sound, and packages as parsers and players other than ours see them."""

import io
import json
import shutil
import subprocess
import threading
from contextlib import contextmanager, suppress
from fractions import Fraction
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import av
import numpy as np
import pytest
from encoder_support import plan_of
from support import landscape

PLAYERS = Path(__file__).parent / "players"
RATE = 48_000
MARK_S = 2.0

needs_players = pytest.mark.skipif(
    not (shutil.which("node") and (PLAYERS / "node_modules").is_dir()), reason="needs `npm ci --prefix tests/players`"
)


def make_title(path, seconds=8, fps=24, size=(256, 144), languages=("eng",), audio_from=0, burst=(), frames=None):
    """A pan with a white frame and a beep at `MARK_S`. Track n beeps at 500 n Hz. `burst` frames hold noise."""
    (width, height), frames, random = size, frames or round(seconds * fps), np.random.default_rng(0)
    scene = landscape(width + frames, height, 0)
    with av.open(str(path), "w") as container:
        container.metadata["location"] = "+48.8577+002.2950/"
        video = container.add_stream("libx264", Fraction(fps), {"preset": "ultrafast", "crf": "6"})
        context = video.codec_context
        context.width, context.height, context.thread_count = width, height, 1
        tracks = [container.add_stream("flac", RATE) for _ in languages]
        for track, language in zip(tracks, languages, strict=True):
            track.metadata.update(language=language, title="a private title")
        for index in range(frames):
            luma = scene[:, index : index + width]
            if index in burst:
                luma = (luma // 2 + random.integers(0, 60, luma.shape)).astype(np.uint8)
            if index == round(MARK_S * fps):
                luma = np.full_like(luma, 235)
            samples = np.vstack([luma, np.full((height // 2, width), 128, np.uint8)])
            container.mux(video.encode(av.VideoFrame.from_ndarray(samples, format="yuv420p")))
        container.mux(video.encode())
        times = np.arange(round(audio_from * RATE), round(frames / fps * RATE)) / RATE
        for number, track in enumerate(tracks, 1):
            beep = 20_000 * np.sin(2 * np.pi * 500 * number * times) * ((times >= MARK_S) & (times < MARK_S + 0.2))
            sound = np.repeat(beep + random.normal(0, 100, len(times)), 2).astype(np.int16)
            frame = av.AudioFrame.from_ndarray(sound[None], "s16", "stereo")
            frame.sample_rate, frame.time_base, frame.pts = RATE, Fraction(1, RATE), round(audio_from * RATE)
            container.mux([*track.encode(frame), *track.encode()])
    return path


def ladder_of(video, *rungs, gop=24, **settings):
    """Three rungs of a 256×144 title. `rungs` alter them from the lowest up."""
    usual = [{"width": 128, "height": 72, "crf": 30}, {"width": 192, "height": 108, "crf": 26}, {}]
    altered = [rung | change for rung, change in zip(usual, [*rungs, {}, {}, {}], strict=False)]
    return plan_of(video, *altered, gop=gop, **{"preset": "veryfast", "segment_seconds": 2} | settings)


def parse(manifest):
    return json.loads(subprocess.check_output(["node", PLAYERS / "parse.cjs", manifest]))


def measured_bps(folder, segments, target):
    """The peak as RFC 8216 defines it, and the average, from the files on disk."""
    sizes = [s["byterange"]["length"] if "byterange" in s else (folder / s["uri"]).stat().st_size for s in segments]
    seconds = [segment["duration"] for segment in segments]
    runs = [slice(first, last) for last in range(len(sizes) + 1) for first in range(last)]
    rates = [8 * sum(sizes[run]) / sum(seconds[run]) for run in runs if 0.5 <= sum(seconds[run]) / target <= 1.5]
    average = 8 * sum(sizes) / sum(seconds)
    return np.array([max(rates, default=average), average])


def playlist_bps(root, entry):
    return measured_bps((root / entry["uri"]).parent, entry["media"]["segments"], entry["media"]["targetDuration"])


def marks(path, video=0, audio=0):
    """When the white frame is shown and the beep starts, and the beep's pitch, by the ffmpeg program."""

    def frames(stream, filters):
        argv = ["ffmpeg", "-v", "error", "-copyts", "-i", str(path), "-map", stream, *filters, "-f", "nut", "-"]
        return subprocess.check_output(argv)

    with av.open(io.BytesIO(frames(f"0:v:{video}", ["-fps_mode", "passthrough", "-c", "rawvideo"]))) as container:
        flash = max(container.decode(), key=lambda frame: frame.to_ndarray()[: frame.height].mean()).time
    with av.open(io.BytesIO(frames(f"0:a:{audio}", ["-ac", "1", "-af", "atrim=0", "-c", "pcm_s16le"]))) as container:
        parts = list(container.decode())
    sound = np.concatenate([part.to_ndarray()[0] for part in parts])
    pitch = np.abs(np.fft.rfft(sound)).argmax() * RATE / len(sound)
    return flash, parts[0].time + np.argmax(np.abs(sound) > 5000) / RATE, round(pitch, -1)


class _Files(SimpleHTTPRequestHandler):
    def translate_path(self, path):
        self.directory = str(PLAYERS if path.startswith(("/index.html", "/node_modules/")) else self.server.package)
        return super().translate_path(path)

    def handle(self):
        with suppress(ConnectionError):  # a player that switches drops its downloads
            super().handle()

    def log_message(self, *_):
        pass


@contextmanager
def served(package):
    """The address of a server on loopback that has the package's files and the players' page."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Files) as server:
        server.package = package
        threading.Thread(target=partial(server.serve_forever, 0.02), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
