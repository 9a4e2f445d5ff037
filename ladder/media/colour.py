"""What the source's colours mean, and how they become the reference's."""

import struct
from typing import Annotated, Literal

import av
from pydantic import Field

from ladder.config.source import Matrix, Primaries, SourceOptions, Transfer
from ladder.config.values import Record, Size
from ladder.errors import InputError
from ladder.media.graph import Filter
from ladder.media.tone_mapping import to_bt709

# The code points of ITU-T H.273, which FFmpeg uses too.
MATRICES: dict[Matrix, int] = {"bt709": 1, "fcc": 4, "bt470bg": 5, "smpte170m": 6, "smpte240m": 7, "bt2020nc": 9}
PRIMARIES: dict[Primaries, int] = {
    "bt709": 1, "bt470m": 4, "bt470bg": 5, "smpte170m": 6, "smpte240m": 7, "film": 8, "bt2020": 9,
    "smpte431": 11, "smpte432": 12,
}  # fmt: skip
TRANSFERS: dict[Transfer, int] = {
    "bt709": 1, "bt470m": 4, "bt470bg": 5, "smpte170m": 6, "smpte240m": 7, "iec61966-2-1": 13, "bt2020-10": 14,
    "smpte2084": 16, "arib-std-b67": 18,
}  # fmt: skip
UNTAGGED_MATRICES = (0, 2, 3)
FULL_RANGE = 2
USUAL_PEAK_NITS = 1000

Chromaticity = tuple[Annotated[float, Field(ge=0, le=1)], Annotated[float, Field(ge=0, le=1)]]


class Colour(Record):
    """Colour tags, by FFmpeg's names."""

    matrix: Matrix = "bt709"
    primaries: Primaries = "bt709"
    transfer: Transfer = "bt709"

    @property
    def video_range(self) -> Literal["SDR", "PQ", "HLG"]:
        return "PQ" if self.transfer == "smpte2084" else "HLG" if self.transfer == "arib-std-b67" else "SDR"

    def codes(self) -> dict[str, int]:
        """The tags of a limited-range stream, as attributes of a codec context or options of the ffmpeg program."""
        return {
            "colorspace": MATRICES[self.matrix],
            "color_primaries": PRIMARIES[self.primaries],
            "color_trc": TRANSFERS[self.transfer],
            "color_range": 1,
        }

    def tagging(self) -> Filter:
        tags = {"colorspace": self.matrix, "color_primaries": self.primaries, "color_trc": self.transfer}
        return Filter("setparams", {"field_mode": "prog", "range": "tv", **tags})


class MasteringDisplay(Record):
    """SMPTE ST 2086: CIE x and y of the display's colours, and its luminance."""

    red: Chromaticity
    green: Chromaticity
    blue: Chromaticity
    white: Chromaticity
    min_nits: float = Field(ge=0, le=10_000)
    max_nits: float = Field(ge=0, le=10_000)


class HdrMetadata(Record):
    """Static metadata, as far as the file has it."""

    mastering: MasteringDisplay | None = None
    max_cll: int = Field(0, ge=0, le=65_535)
    """The brightest pixel, in nits. 0 is unknown."""
    max_fall: int = Field(0, ge=0, le=65_535)
    """The brightest frame's average, in nits. 0 is unknown."""

    @property
    def peak_nits(self) -> float:
        return self.max_cll or (self.mastering and self.mastering.max_nits) or USUAL_PEAK_NITS


class StoredColour(Colour):
    """What the stored samples mean."""

    samples: Literal["limited", "full", "rgb", "limited-as-full"] = "limited"
    """The last is limited range in a pixel format that FFmpeg's scaler always takes for full."""
    hdr: HdrMetadata | None = None

    def filters(self, shown: Colour, size: Size, pix_fmt: str) -> list[Filter]:
        """To `size` and `pix_fmt`, with the values that `shown` describes. Right frames pass through untouched."""
        scaling: dict[str, str | int] = {"w": size.width, "h": size.height, "flags": "lanczos+accurate_rnd"}
        if self.samples != "rgb":
            scaling |= {
                "in_color_matrix": _scaler_name(self.matrix),
                "in_range": "tv" if self.samples == "limited" else "pc",
            }
        filters = []
        out_range = "pc" if self.samples == "limited-as-full" else "tv"
        if self.video_range != shown.video_range:
            peak = self.hdr.peak_nits if self.hdr and self.video_range == "PQ" else USUAL_PEAK_NITS
            filters = [Filter("scale", scaling), *to_bt709(self.video_range, self.primaries, peak)]
            scaling, out_range = {"flags": "bicubic+accurate_rnd"}, "tv"
        to_yuv = Filter("scale", scaling | {"out_color_matrix": _scaler_name(shown.matrix), "out_range": out_range})
        return [*filters, to_yuv, Filter("format", {"pix_fmts": pix_fmt}), shown.tagging()]


def _scaler_name(matrix: Matrix) -> str:
    return {"bt2020nc": "bt2020", "bt470bg": "bt470"}.get(matrix, matrix)


def decide_colour(
    first: av.VideoFrame, options: SourceOptions, notes: list[str]
) -> tuple[StoredColour, Colour, Literal[8, 10]]:
    """What the stored samples mean, and the reference's tags and bit depth."""
    stored = _stored_colour(first, options, notes)
    shown = Colour(matrix=stored.matrix, primaries=stored.primaries, transfer=stored.transfer)
    if stored.video_range != "SDR" and options.keep_hdr:
        notes.append(f"HDR ({stored.video_range}) kept, at 10 bits")
        return stored, shown, 10
    if stored.video_range != "SDR":
        notes.append(f"HDR ({stored.video_range}) tone-mapped to BT.709")
        shown = Colour()
    bits = options.bit_depth or 8
    if first.format.name not in (("yuv420p", "yuvj420p") if bits == 8 else ("yuv420p10le",)):
        alpha = ", without its transparency" if any(part.is_alpha for part in first.format.components) else ""
        notes.append(f"{first.format.name} converted to {bits}-bit 4:2:0{alpha}")
    return stored, shown, bits


def _stored_colour(first: av.VideoFrame, options: SourceOptions, notes: list[str]) -> StoredColour:
    transfer = options.colour_transfer or next((k for k, code in TRANSFERS.items() if code == first.color_trc), None)
    primaries = options.colour_primaries or next((k for k, c in PRIMARIES.items() if c == first.color_primaries), None)
    matrix = options.colour_matrix or next((k for k, code in MATRICES.items() if code == first.colorspace), None)
    if transfer is None and first.side_data.get("DOVI_RPU_BUFFER"):
        raise InputError("this Dolby Vision video has no HDR10, HLG or SDR base, so its colours cannot be read")
    is_hdr = transfer in ("smpte2084", "arib-std-b67")
    is_rgb = first.format.is_rgb or first.format.has_palette
    if matrix is None and not is_rgb and first.colorspace not in UNTAGGED_MATRICES:
        raise InputError(f"colour matrix {first.colorspace} is not supported; if the tag is wrong, set --colour-matrix")
    if matrix is None:
        is_hd = first.width >= 1280 or first.height > 576
        matrix = "bt2020nc" if is_hdr or primaries == "bt2020" else "bt709" if is_hd or is_rgb else "smpte170m"
        if not is_rgb:
            notes.append(f"no colour matrix is tagged: taken as {matrix}, as players do")

    scaler_takes_full = first.format.name.startswith(("yuvj", "gray", "ya", "mono"))
    tagged_full = first.color_range == FULL_RANGE or (scaler_takes_full and not first.color_range)
    is_full = options.colour_range == "full" if options.colour_range else tagged_full
    if is_full and not is_rgb:
        notes.append("full range converted to limited")
    return StoredColour(
        matrix=matrix,
        primaries=primaries or ("bt2020" if matrix == "bt2020nc" else "bt709"),
        transfer=transfer or "bt709",
        samples="rgb" if is_rgb else "full" if is_full else "limited-as-full" if scaler_takes_full else "limited",
        hdr=_hdr_metadata(first) if is_hdr else None,
    )


def _hdr_metadata(frame: av.VideoFrame) -> HdrMetadata:
    mastering, levels = None, (0, 0)
    if found := frame.side_data.get("MASTERING_DISPLAY_METADATA"):
        *parts, has_colours, has_luminance = struct.unpack_from("22i", bytes(found))  # AVMasteringDisplayMetadata
        values = [top / bottom if bottom else 0.0 for top, bottom in zip(parts[::2], parts[1::2], strict=True)]
        if has_colours and has_luminance and min(values) >= 0 and max(values[:8]) <= 1 and max(values) <= 10_000:
            red, green, blue, white, (low, high) = zip(values[::2], values[1::2], strict=True)
            mastering = MasteringDisplay(red=red, green=green, blue=blue, white=white, min_nits=low, max_nits=high)
    if found := frame.side_data.get("CONTENT_LIGHT_LEVEL"):
        levels = struct.unpack_from("2I", bytes(found))
    return HdrMetadata(mastering=mastering, max_cll=min(levels[0], 10_000), max_fall=min(levels[1], 10_000))
