"""Runs a recipe's encoder."""

import av
from av.video.frame import PictureType

from ladder.errors import InputError
from ladder.recipe import Recipe


class FrameEncoder:
    """Encodes frames that have been through `recipe.filters()`, and alters them. Packets' pts count from 0."""

    def __init__(self, recipe: Recipe, global_header: bool = False) -> None:
        context = av.CodecContext.create(recipe.encoder.codec, "w")
        assert isinstance(context, av.VideoCodecContext)
        context.width, context.height = recipe.size
        context.pix_fmt = recipe.source.pix_fmt
        context.time_base, context.framerate = 1 / recipe.fps, recipe.fps
        context.thread_count = 1  # the output must not depend on the machine, and slice threads misreport MSE
        context.options = recipe.codec_options()
        if global_header:
            context.flags |= av.codec.context.Flags.global_header
        self._meter = recipe.encoder.error_meter(recipe)
        self._meter.prepare(context)
        try:
            context.open()
        except av.FFmpegError as error:
            raise InputError(f"{recipe.encoder.codec} refuses the options {recipe.codec_options()}") from error
        if context.options:
            raise InputError(f"encoder_options: {recipe.encoder.codec} has no option {', '.join(context.options)}")
        self.context = context
        self._frames = 0

    def encode(self, frame: av.VideoFrame, key: bool = False) -> list[av.Packet]:
        frame.pts, frame.time_base = self._frames, self.context.time_base
        frame.pict_type = PictureType.I if key else PictureType.NONE  # or the source's GOPs would be copied
        self._frames += 1
        packets = self.context.encode(frame)
        self._meter.observe(frame, packets)
        return packets

    def finish(self) -> tuple[list[av.Packet], list[float]]:
        """The last packets, and each frame's MSE on the 8-bit scale."""
        packets = self.context.encode(None)
        self._meter.observe(None, packets)
        del self.context
        mse = self._meter.finish()
        return packets, [mse[pts] for pts in range(self._frames)]
