"""Frames as arrays."""

from typing import Any

import av
import numpy as np
from numpy.typing import NDArray


def planes(frame: av.VideoFrame) -> list[NDArray[Any]]:
    """Views of a planar frame's samples, luma first, without the padding at the end of each row."""
    sample = np.uint8 if frame.format.components[0].bits == 8 else np.uint16
    return [
        np.frombuffer(memoryview(plane), sample).reshape(plane.height, -1)[:, : plane.width] for plane in frame.planes
    ]


def luma(frame: av.VideoFrame) -> NDArray[Any]:
    return planes(frame)[0]
