"""Reads the few MP4 boxes that manifests depend on."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from ladder.errors import LadderError

HEADER_BYTES = 8
VISUAL_ENTRY_BYTES = 78  # the fixed fields of a video sample entry, before its child boxes


class Box(NamedTuple):
    kind: str
    start: int
    stop: int


def boxes(data: bytes) -> Iterator[Box]:
    start = 0
    while start < len(data):
        size, kind = struct.unpack_from(">I4s", data, start)
        yield Box(kind.decode("latin-1"), start, start + size)
        start += size


def find(data: bytes, kind: str) -> Box:
    for box in boxes(data):
        if box.kind == kind:
            return box
    raise LadderError(f"the muxer wrote no {kind} box")


def contents(data: bytes, *path: str) -> bytes:
    for kind in path:
        box = find(data, kind)
        data = data[box.start + HEADER_BYTES : box.stop]
    return data


def codec_string(init: bytes) -> str:
    """The RFC 6381 name of the track in an init segment."""
    entries = contents(init, "moov", "trak", "mdia", "minf", "stbl", "stsd")[8:]
    tag = next(boxes(entries)).kind
    if tag == "mp4a":
        return "mp4a.40.2"  # AAC-LC, the only audio that is delivered
    return ".".join((tag, *_PARAMETERS[tag](contents(entries, tag)[VISUAL_ENTRY_BYTES:])))


def _avc(entry: bytes) -> list[str]:
    return [contents(entry, "avcC")[1:4].hex()]


def _hevc(entry: bytes) -> list[str]:
    """ISO/IEC 14496-15, annex E."""
    profile, compatibility, constraints, level = struct.unpack_from(">xBI6sB", contents(entry, "hvcC"))
    return [
        ("", "A", "B", "C")[profile >> 6] + str(profile & 31),
        f"{int(f'{compatibility:032b}'[::-1], 2):X}",
        "LH"[profile >> 5 & 1] + str(level),
        *(f"{byte:02X}" for byte in constraints.rstrip(b"\0")),
    ]


def _av1(entry: bytes) -> list[str]:
    """AV1 Codec ISO Media File Format Binding, section 5."""
    profile_level, flags = contents(entry, "av1C")[1:3]
    *colour, full_range = struct.unpack_from(">4x3HB", contents(entry, "colr"))
    depth = 8 + 2 * (flags >> 6 & 1) + 2 * (flags >> 5 & 1)
    return [
        str(profile_level >> 5),
        f"{profile_level & 31:02}{'MH'[flags >> 7]}",
        f"{depth:02}",
        str(flags >> 4 & 1),
        f"{flags >> 3 & 1}{flags >> 2 & 1}{flags & 3}",
        *(f"{code:02}" for code in colour),
        str(full_range >> 7),
    ]


def _vp9(entry: bytes) -> list[str]:
    """VP Codec ISO Media File Format Binding, "Codecs Parameter String"."""
    profile, level, packed, *colour = contents(entry, "vpcC")[4:10]
    return [f"{code:02}" for code in (profile, level, packed >> 4, packed >> 1 & 7, *colour, packed & 1)]


_PARAMETERS = {"avc1": _avc, "hvc1": _hevc, "av01": _av1, "vp09": _vp9}
