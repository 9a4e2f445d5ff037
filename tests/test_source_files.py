"""Files that are not whole videos, names that are not plain, and sources that change."""

import json
import os
import shutil
import socket
import struct
import zlib

import pytest
from awkward import H264, MPEG2, made, pattern, plain, source_of
from support import make_clip, needs_ffmpeg, run_ladder

import ladder
from ladder.caching import Cache
from ladder.cli.main import main
from ladder.media import fingerprint
from ladder.media.decoding import reference_frames


def small_clip(path, seed=0):
    return make_clip(path, 128, 72, frames=12, seed=seed)


def refusal(capfd, *words):
    """The one line with which the command gives up."""
    assert main([str(word) for word in words]) == 2
    out, err = capfd.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    return err


def png_claiming(side):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">2I5B", side, side, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT" + zlib.compress(bytes(99))) + chunk(b"IEND")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "no such file"),
        (lambda path: path.touch(), "the file is empty"),
        (lambda path: path.write_text("Dear diary,\n" * 99), "not a video file"),
        (lambda path: path.mkdir(), "this is a folder"),
        (os.mkfifo, "pipe or device"),
        (lambda path: path.symlink_to(path), "loop|too many levels"),
        (lambda path: path.write_bytes(small_clip(path).read_bytes()[:2000]), "incomplete or damaged"),
        (lambda path: path.write_bytes(b"YUV4MPEG2 W8200 H64 F25:1\nFRAME\n"), "8200x64, and the limit is 8192x8192"),
        (lambda path: path.write_bytes(png_claiming(16_000)), "8192x8192"),
        pytest.param(made("-f lavfi -i sine=d=0.2"), "no video, only audio", marks=needs_ffmpeg),
    ],
)
def test_every_verb_names_what_is_not_a_video(tmp_path, capfd, clip, make, cause):
    make(video := tmp_path / "it.mp4")
    for words in (["plan", video], ["encode", video, "-o", tmp_path / "out"], ["check", clip, video]):
        line = refusal(capfd, *words)
        assert line.startswith(f"ladder: {video}: ")
        assert any(part in line for part in cause.split("|"))
    assert not (tmp_path / "out").exists()


@needs_ffmpeg
@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("half.mp4", f"{H264} -movflags faststart"),
        ("half.mkv", H264),
        ("half.avi", "-c:v mjpeg"),
        ("half.mxf", f"{MPEG2} -pix_fmt yuv420p"),
    ],
)
def test_a_half_copied_file_is_refused_unless_it_is_to_be_salvaged(tmp_path, name, words):
    video = made(f"{pattern('64x48', 25, 100)} -g 5 {words}")(tmp_path / name)
    assert source_of(video).frames == 100
    os.truncate(video, video.stat().st_size // 2)
    with pytest.raises(ladder.InputError, match=r"incomplete.* (9\d|10\d) frames expected, [45]\d found"):
        source_of(video)
    salvaged = source_of(video, salvage=True)
    assert 40 <= len(list(reference_frames(salvaged))) == salvaged.frames < 60


@needs_ffmpeg
def test_damage_in_the_middle_is_refused_but_not_in_a_broadcast(tmp_path):
    def damaged(name):
        data = bytearray(made(plain("-g 12", frames=48))(tmp_path / name).read_bytes())
        data[len(data) // 2 : len(data) // 2 + 940] = bytes(940)
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    with pytest.raises(ladder.InputError, match=r"damaged.*--salvage"):
        ladder.plan(damaged("damaged.mp4"))
    assert ladder.plan(tmp_path / "damaged.mp4", salvage=True).source.frames == 48
    assert ladder.plan(damaged("damaged.ts")).source.frames == 48


def test_reading_never_follows_an_address_or_a_playlist(tmp_path, capfd, clip):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        address = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        assert "only local files are read" in refusal(capfd, "plan", address)
        shutil.copy(clip, tmp_path / "other.mp4")
        for name, text in {
            "list.m3u8": f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{address}\n#EXT-X-ENDLIST\n",
            "list.mp4": "ffconcat version 1.0\nfile other.mp4\n",
        }.items():
            (tmp_path / name).write_text(text)
            assert "this is a playlist" in refusal(capfd, "plan", tmp_path / name)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize("name", ["it's 10:30, 100%d [é] $(x) <b>", "-v", "=1+1", "pipe:0"])
def test_any_name_works_for_a_file_or_a_folder(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    small_clip(tmp_path / "plain.mp4").rename(video := f"{name}.mp4")
    assert main(["plan", f"--output={name}.json", "--preset=veryfast", f"--cache-dir={name}.cache", "--", video]) == 0
    assert main(["encode", f"--output={name}", "--hls", "--dash", "--", f"{name}.json"]) == 0
    delivered = ladder.Plan.load(f"{name}/delivered.json")
    assert delivered.source.path == str(tmp_path / video)
    assert main(["check", "--", video, f"{name}/{delivered.rungs[0].name}.mp4"]) == 0


def test_a_printed_plan_is_utf8_in_any_locale(tmp_path):
    ascii_locale = os.environ | {"PYTHONIOENCODING": "ascii"}
    run = run_ladder("plan", small_clip(tmp_path / "é.mp4"), "--json", env=ascii_locale, encoding="utf-8")
    assert json.loads(run.stdout)["source"]["path"].endswith("é.mp4")


def test_a_plan_never_replaces_its_video_or_a_strangers_file(tmp_path, capfd):
    video = small_clip(tmp_path / "a.mp4")
    before = video.read_bytes()
    (tmp_path / "soft.json").symlink_to(video)
    (tmp_path / "hard.json").hardlink_to(video)
    for spelling in ("a.mp4", f"../{tmp_path.name}/a.mp4", "soft.json", "hard.json"):
        assert "the output is also an input" in refusal(capfd, "plan", video, "--force", "-o", tmp_path / spelling)
    assert video.read_bytes() == before
    (notes := tmp_path / "notes.json").write_text("{}")
    assert "not made by ladder" in refusal(capfd, "plan", video, "-o", notes)
    assert main(["plan", str(video), "-o", str(notes), "--force"]) == main(["plan", str(video), "-o", str(notes)]) == 0


def test_another_video_under_the_same_name_size_and_time_is_planned_afresh(tmp_path, monkeypatch):
    monkeypatch.setattr(fingerprint, "CLOCK_TICK_NS", 0)  # or a hash this fresh would not be remembered at all
    first, second = (small_clip(tmp_path / f"{seed}.mp4", seed).read_bytes().ljust(200_000, b"\0") for seed in (0, 7))
    (video := tmp_path / "video.mp4").write_bytes(first)
    stamps = video.stat()
    old = ladder.plan(video)
    assert ladder.plan(video).stats.frames_decoded == 0
    video.write_bytes(second)
    os.utime(video, ns=(stamps.st_atime_ns, stamps.st_mtime_ns))
    assert old.rungs != ladder.plan(video).rungs == ladder.plan(video, cache_dir=tmp_path / "empty").rungs


def test_a_change_of_one_byte_is_seen_and_an_untouched_file_is_not_read_again(tmp_path, monkeypatch):
    monkeypatch.setattr(fingerprint, "CLOCK_TICK_NS", 0)
    (path := tmp_path / "file").write_bytes(bytes(1_000_000))
    digest, stamps = fingerprint.file_sha256(path, Cache()), path.stat()
    assert fingerprint.remembered_sha256(path, Cache()) == digest
    while path.stat().st_ctime_ns == stamps.st_ctime_ns:
        path.write_bytes(bytes(9000) + b"\1" + bytes(990_999))
        os.utime(path, ns=(stamps.st_atime_ns, stamps.st_mtime_ns))
    assert fingerprint.file_sha256(path, Cache()) != digest


@pytest.mark.parametrize(
    "setting", [{"crop": "64:48"}, {"start": 0.2}, {"mirror": True}, {"preset": "fast"}, {"colour_range": "full"}]
)
def test_another_setting_gets_nothing_stale(tmp_path, setting):
    video = small_clip(tmp_path / "a.mp4")
    usual = ladder.plan(video)
    fresh = ladder.plan(video, cache_dir=tmp_path / "empty", **setting)
    assert usual.rungs != ladder.plan(video, **setting).rungs == fresh.rungs


def test_a_plan_follows_its_video_and_takes_no_other(tmp_path, capfd):
    video, plan, out = small_clip(tmp_path / "a.mp4"), tmp_path / "plan.json", tmp_path / "out"
    ladder.plan(video).save(plan)
    moved = video.rename(tmp_path / "b.mp4")
    assert "no longer there; give its new path with --source" in refusal(capfd, "encode", plan, "-o", out)
    small_clip(video, seed=7)
    assert "has changed since the plan was made" in refusal(capfd, "encode", plan, "-o", out)
    assert "is not the video that was planned" in refusal(capfd, "encode", plan, "-o", out, "--source", video)
    assert not out.exists()
    assert ladder.encode(plan, out, source=moved).source.path == str(moved)
