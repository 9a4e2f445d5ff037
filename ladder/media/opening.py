"""The one way in which a user's media file is opened."""

import os
import stat
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer

from ladder.errors import InputError
from ladder.files import StrPath

LARGEST_SIDE = 8192
# Formats that hold their own media. Playlists and concat lists point at other files, or at the network.
_VIDEO = "mov,matroska,avi,mpegts,mpeg,flv,asf,mxf,gxf,ogg,nut,ivf,rm,wtv,dv,yuv4mpegpipe,gif,apng,png_pipe,jpeg_pipe"
_BARE_VIDEO = "h264,hevc,vvc,av1,obu,mpegvideo,m4v,vc1,mjpeg,dnxhd,dirac"
_AUDIO = "mp3,wav,flac,aac,ac3,aiff"  # so that the error can say that there is no video
LOCAL_ONLY = {"protocol_whitelist": "file", "format_whitelist": f"{_VIDEO},{_BARE_VIDEO},{_AUDIO}"}
DECODER_LIMITS = {"max_pixels": str((LARGEST_SIDE + 128) ** 2)}  # decoders count their padding too


def local_file(name: StrPath) -> Path:
    """The absolute path of a readable file that has something in it."""
    try:
        path = Path(name).resolve()
        found = path.stat()
    except (OSError, RuntimeError, ValueError) as error:
        cause = "only local files are read" if "://" in str(name) else getattr(error, "strerror", str(error)).lower()
        raise InputError(f"{name}: {cause}") from error
    if not stat.S_ISREG(found.st_mode):
        raise InputError(f"{name}: this is a {'folder' if path.is_dir() else 'pipe or device'}, not a file")
    if not found.st_size:
        raise InputError(f"{name}: the file is empty")
    if not os.access(path, os.R_OK):
        raise InputError(f"{name}: permission denied")
    return path


def open_local(name: StrPath) -> InputContainer:
    """Open a media file for reading. Whatever its name or content, nothing but that file is read."""
    path = local_file(name)
    any_tags: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
    try:
        container = av.open(str(path), "r", options=DECODER_LIMITS, container_options=LOCAL_ONLY, **any_tags)
    except av.FFmpegError as error:
        raise InputError(f"{name}: {_why_unreadable(path)}") from error
    assert isinstance(container, InputContainer)
    return container


def _why_unreadable(path: Path) -> str:
    with path.open("rb") as file:
        head = file.read(512)
    if head[4:8] == b"ftyp":
        return "the file is incomplete or damaged: its index cannot be read"
    if head.startswith((b"#EXTM3U", b"ffconcat")) or b"<MPD" in head:
        return "this is a playlist; name a video file"
    return "not a video file, or one whose start is damaged"
