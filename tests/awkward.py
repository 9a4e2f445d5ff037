"""A small file of each kind that has tripped encoding tools, and how it must be shown."""

import struct
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from support import ffmpeg

import ladder
from ladder.caching import Cache
from ladder.media.decoding import reference_frames
from ladder.media.inspection import inspect
from ladder.media.pictures import planes

H264 = "-c:v libx264 -preset veryfast -crf 10 -threads 1"
HEVC = "-c:v libx265 -preset ultrafast -crf 8 -x265-params log-level=none:pools=none"
MPEG2 = "-c:v mpeg2video -q:v 1"
ONE = 1 << 16


def pattern(size="160x96", rate=24, frames=12):
    """Smooth colours that move, with no symmetry."""
    drawing = "r='255*X/W':g='255*Y/H':b='128+120*sin(X/9+Y/23+N)'"
    return f"-f lavfi -i nullsrc=s={size}:r={rate},trim=end_frame={frames},format=gbrp,geq={drawing},format=yuv444p"


def made(words, then=lambda path: None):
    def make(path):
        ffmpeg(*words.split(), path)
        then(path)
        return path

    return make


def plain(more="", **picture):
    return f"{pattern(**picture)} {H264} -pix_fmt yuv420p {more}"


def display_matrix(a, b, c, d):
    """Writes the matrix into an MP4's track header, since the ffmpeg program of 5.1 cannot mirror one."""

    def patch(path):
        data = bytearray(path.read_bytes())
        struct.pack_into(">5i", data, data.rindex(b"tkhd") + 44, a * ONE, b * ONE, 0, c * ONE, d * ONE)
        path.write_bytes(data)

    return patch


def replaced(old, new):
    def patch(path):
        assert old in path.read_bytes()
        path.write_bytes(path.read_bytes().replace(old, new))

    return patch


def joined(*parts):
    def make(path):
        path.write_bytes(b"".join(made(words)(path).read_bytes() for words in parts))
        return path

    return make


def cut_by_an_edit_list(path):
    whole = made(plain(frames=24))(path.with_name("whole.mp4"))
    ffmpeg("-ss", 0.25, "-i", whole, "-c", "copy", path)
    return path


def tuned_in_late(path):
    data = made(f"{pattern(frames=24)} {HEVC}:keyint=12:open-gop=0 -pix_fmt yuv420p")(path).read_bytes()
    path.write_bytes(data[len(data) // 4 // 188 * 188 :])
    return path


def with_cover_art(path):
    art = made(f"{pattern('320x320', frames=1)}")(path.with_name("art.png"))
    ffmpeg("-i", art, *plain("-map 0 -map 1").split(), "-c:v:0", "copy", "-disposition:v:0", "attached_pic", path)
    return path


def hdr(transfer):
    tags = f"-colorspace bt2020nc -color_primaries bt2020 -color_trc {transfer}"
    return f"{pattern()},scale=out_color_matrix=bt2020 {HEVC} -pix_fmt yuv420p10le {tags}"


def woven(order, size, rate):
    flags = f"-flags +ildct+ilme -vf interlace=scan={order}:lowpass=off,setsar=4/3"
    return f"{pattern(size, rate * 2, 24)} -pix_fmt yuv420p {flags}"


@dataclass(frozen=True)
class Kind:
    make: Callable
    size: tuple[int, int] = (160, 96)
    fps: Fraction | int = 24
    frames: int = 12
    shown_by: str | None = "null"
    """The filters that plain ffmpeg needs to show it rightly. None if it has no equal."""
    decided: str = ""
    """Part of what the plan says about it."""


LOCATION = "+48.8577+002.2950/"
KINDS = {
    "rotated.mp4": Kind(
        made(plain(f"-metadata location={LOCATION}"), display_matrix(0, -1, 1, 0)), (96, 160), decided="turned 270°"
    ),
    "mirrored.mp4": Kind(made(plain(), display_matrix(0, 1, 1, 0)), (96, 160), decided="mirrored"),
    "anamorphic_late.mp4": Kind(
        made(plain("-vf setsar=1137/800:max=2000 -output_ts_offset 10", size="120x96")), (170, 96), decided="1137:800"
    ),
    "interlaced.ts": Kind(
        made(f"{woven('bff', '120x96', 30)} {H264}"), fps=30, shown_by="bwdif=0", decided="deinterlaced"
    ),
    "interlaced.mov": Kind(
        made(f"{woven('tff', '120x96', 25)} {MPEG2}"), fps=25, shown_by="bwdif=0", decided="deinterlaced"
    ),
    "odd_444.mkv": Kind(made(f"{pattern('161x97')} {H264}"), decided="even sides"),
    "prores_422_10bit.mov": Kind(made(f"{pattern()} -c:v prores -pix_fmt yuv422p10le"), decided="yuv422p10le"),
    "full_range.mp4": Kind(made(f"{pattern()} {H264} -pix_fmt yuvj420p"), decided="full range"),
    "rgba.mov": Kind(made(f"{pattern()} -c:v png -pix_fmt rgba"), decided="rgba converted"),
    "hlg.mov": Kind(made(hdr("arib-std-b67"), display_matrix(0, 1, -1, 0)), (96, 160), shown_by=None, decided="HLG"),
    "hdr10.mp4": Kind(made(hdr("smpte2084")), shown_by=None, decided="(PQ) tone-mapped"),
    "edit_list.mp4": Kind(cut_by_an_edit_list, frames=18),
    "variable_rate.mp4": Kind(
        made(plain("-vf select=not(between(n\\,4\\,9)) -fps_mode vfr -video_track_timescale 57600", frames=18)),
        frames=18,
        shown_by="fps=24",
        decided="variable frame rate",
    ),
    "jitter.mov": Kind(
        made(plain("-vf settb=1/600,setpts=N*20+mod(N\\,3)*2 -fps_mode passthrough -enc_time_base 1/600", rate=30)),
        fps=30,
    ),
    "gap.ts": Kind(
        made(f"{pattern()} {MPEG2} -pix_fmt yuv420p -vf select=not(between(n\\,1\\,2)) -fps_mode vfr"),
        shown_by="setpts=PTS-STARTPTS,fps=24",
    ),
    "mid_gop.ts": Kind(tuned_in_late, shown_by="reverse,trim=end_frame=12,reverse", decided="middle of a GOP"),
    "no_duration.webm": Kind(made(f"{pattern()} -c:v libvpx -pix_fmt yuv420p -b:v 2M -cpu-used 8 -live 1")),
    "size_change.h264": Kind(joined(plain(frames=6), plain(size="80x48", frames=6)), decided="timestamps are missing"),
    "cover_art.mp4": Kind(with_cover_art, decided="is the video"),
    "latin1_tag.avi": Kind(
        made(f"{pattern()} -c:v mpeg4 -q:v 1 -bf 2 -metadata title=cafXX", replaced(b"cafXX", b"caf\xe9s"))
    ),
    "one_frame.mp4": Kind(made(plain(frames=1)), frames=1),
    "fast.mp4": Kind(made(plain(rate=120, frames=24)), fps=60, shown_by=None, decided="shown at 60"),
}


def source_of(path, **settings):
    return inspect(path, ladder.load_config(**settings), Cache())


def samples(frames):
    """One row for each frame."""
    return np.array([np.concatenate([plane.ravel() for plane in planes(frame)]) for frame in frames], dtype=int)


def lumas(source):
    return np.array([planes(frame)[0] for frame in reference_frames(source)], dtype=int)


def shown(path, size, filters="null", pix_fmt="rgb24"):
    """The pictures as the ffmpeg program shows them."""
    graph = f"{filters},scale={size[0]}:{size[1]}:flags=lanczos+accurate_rnd+full_chroma_int,format={pix_fmt}"
    words = ["-v", "error", "-i", path, "-map", "0:V:0", "-vf", graph, "-fps_mode", "passthrough", "-f", "rawvideo"]
    data = subprocess.check_output(["ffmpeg", "-nostdin", *words, "-"])
    return np.frombuffer(data, np.uint8).reshape(-1, size[1], size[0], 3 if pix_fmt == "rgb24" else 1).astype(int)


def run_script(plan, folder):
    ladder.export(plan, "ffmpeg", folder.with_suffix(".sh"))
    subprocess.run(["sh", folder.with_suffix(".sh"), folder], check=True)
    return folder
