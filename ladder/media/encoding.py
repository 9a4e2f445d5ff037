"""Runs a recipe's encoder, and decodes what it wrote."""

import threading
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

import av
import av.logging
from av.codec.context import Flags
from av.video.frame import PictureType

from ladder.errors import InputError, LadderError
from ladder.media.codecs import Packet, merge_options, new_decoder, new_encoder, open_encoder
from ladder.media.error_meters import DecodingMeter
from ladder.media.graph import Chain
from ladder.recipe import Recipe

# How FFmpeg words it when the encoder library ignores part of a params string.
IGNORED_OPTION = ("Error parsing option", "Unknown option", "Invalid value for")
MOST_THREADS = 15  # x265 refuses more
_LOG_LOCK = threading.Lock()

Watch = Callable[[Iterable[Packet]], Iterator[Packet]]


class FrameEncoder:
    """Encodes frames that have been through `recipe.filters()`, and alters them. Packets' pts count from 0."""

    def __init__(self, recipe: Recipe, global_header: bool = False, threads: int = 1) -> None:
        """With more `threads` than one, the output may depend on their number."""
        assert bool(recipe.two_pass_kbps) == bool(recipe.current_pass), "two passes need Recipe.in_pass"
        context = new_encoder(recipe.encoder.codec, *recipe.size, recipe.source.pix_fmt, recipe.fps)
        if global_header:
            context.flags |= Flags.global_header
        # Many options make an encoder misreport its error without a word, and no list of them would stay whole.
        self._meter = DecodingMeter() if recipe.settings.encoder_options else recipe.encoder.error_meter(recipe)
        context.thread_type, context.thread_count = "FRAME", min(threads, MOST_THREADS)  # slices misreport MSE
        alone = recipe.encoder.single_thread_options() if threads == 1 else {}
        context.options = {**merge_options(alone, recipe.codec_options())}
        self._meter.prepare(context)
        _open(context, recipe)
        self.context = context
        self._recipe = recipe
        self._keyframes = set(recipe.forced_keyframes())
        self._crf_changes = recipe.crf_changes() if recipe.zones else {}
        self._mark_crf: Chain | None = None
        self._frames = self._packets = 0

    def encode(self, frame: av.VideoFrame, key: bool = False) -> list[Packet]:
        """`key` forces a key frame besides the recipe's own."""
        index = self._frames
        self._frames += 1
        frame.pts, frame.time_base = index, self.context.time_base
        if index in self._crf_changes:
            self._mark_crf = Chain([self._recipe.crf_filter(self._crf_changes[index])])
        if self._mark_crf:
            (frame,) = self._mark_crf(frame)
        # Always set, or the source's GOPs would be copied.
        frame.pict_type = PictureType.I if key or index in self._keyframes else PictureType.NONE
        return self._send(frame)

    def finish(self, watch: Watch = iter, only_shown: int = 0) -> tuple[list[Packet], list[float]]:
        """The last packets, and each frame's MSE on the 8-bit scale. `watch` sees each packet, and may raise.

        The last `only_shown` frames, which start a GOP, were for the encoder's lookahead. It is stopped before them.
        """
        wanted = self._frames - only_shown
        due = max(wanted - self._packets, 0) if only_shown else None
        packets = self._send(None, lambda packets: islice(watch(packets), due))
        del self.context
        mse = self._meter.finish()
        if not wanted <= len(mse) <= self._frames:
            raise LadderError(f"{self._recipe.encoder.codec} wrote {len(mse)} of the {wanted} frames it was given")
        return packets, [mse[pts] for pts in range(wanted)]

    def _send(self, frame: av.VideoFrame | None, watch: Watch = iter) -> list[Packet]:
        try:
            packets = list(watch(self.context.encode_lazy(frame)))
            self._meter.observe(frame, packets)
        except av.FFmpegError as error:
            raise LadderError(f"{self._recipe.encoder.codec} failed at frame {self._frames}: {error}") from error
        self._packets += len(packets)
        return packets


def decode_packets(
    recipe: Recipe,
    packets: Iterable[Packet],
    wanted: Collection[int] | None = None,
    extradata: bytes | None = None,
) -> Iterator[av.VideoFrame]:
    """The frames in a FrameEncoder's packets, or those whose pts are `wanted`, which takes less work.

    The packets start at a key frame. An encoder that had a global header gives `context.extradata`.
    """
    decoder = new_decoder(recipe.encoder.codec, extradata)
    decoder.open()  # some decoders read skip_frame only now
    to_send = None if wanted is None else set(wanted)
    for packet in (*packets, None):
        if to_send is not None and packet is not None:
            if not to_send:
                continue
            decoder.skip_frame = "DEFAULT" if packet.pts in to_send else "NONREF"
            to_send -= {packet.pts}
        for frame in decoder.decode(packet):
            if wanted is None or frame.pts in wanted:
                frame.time_base = 1 / recipe.fps
                yield frame


def _open(context: av.VideoCodecContext, recipe: Recipe) -> None:
    codec, options = recipe.encoder.codec, " ".join(f"{name}={value}" for name, value in context.options.items())
    with _warnings(wanted=bool(recipe.settings.encoder_options or recipe.settings.custom_encoder)) as logged:
        try:
            open_encoder(context)
        except av.FFmpegError as error:
            cause = logged[0][2].strip() if logged else error.strerror
            raise InputError(f"{codec} refuses {recipe.size} with the options {options}: {cause}") from error
    if context.options:
        raise InputError(f"encoder_options: {codec} has no option {', '.join(context.options)}")
    for _, _, message in logged:
        if message.startswith(IGNORED_OPTION):
            raise InputError(f"encoder_options: {codec}: {message.strip()}")


@contextmanager
def _warnings(wanted: bool) -> Iterator[list[tuple[int, str, str]]]:
    """What FFmpeg logs meanwhile. Its log is the whole process's, so it is taken over briefly and only for a reason."""
    if not wanted:
        yield []
        return
    with _LOG_LOCK, av.logging.Capture(local=False) as logged, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* did not use these options")  # these become an error
        level, skips_repeated = av.logging.get_level(), av.logging.get_skip_repeated()
        av.logging.set_level(av.logging.WARNING)
        av.logging.set_skip_repeated(False)
        try:
            yield logged
        finally:
            av.logging.set_level(level)
            av.logging.set_skip_repeated(skips_repeated)
