"""HLS and DASH, as video.js's parsers, the ffmpeg program and players in Chromium take them."""

import re
from fractions import Fraction
from itertools import accumulate

import av
import numpy as np
import pytest
from delivery_support import (
    MARK_S,
    ladder_of,
    make_title,
    marks,
    measured_bps,
    needs_players,
    parse,
    playlist_bps,
    served,
)
from encoder_support import plan_of, settings_for, stored_packets
from support import ffmpeg, ffprobe, needs_ffmpeg

import ladder

pytestmark = needs_players

SHOT_KEYFRAMES = (0, 60, 70, 130, 132, 186)  # at most 2.5 s apart


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    """The folder of a package of each kind, made when first asked for. The title ends in a GOP of one frame."""
    root = tmp_path_factory.mktemp("packages")
    title = make_title(root / "title.mkv", frames=193, languages=("eng", "fre"), audio_from=0.7, burst=range(100, 112))

    def coded(encoder):
        names = ({"name": f"{encoder}-{index}"} for index in range(3))
        return ladder_of(title, *names, **settings_for(encoder))

    def per_shot():
        rungs = [{"gop_crf": [crf + change for change in (0, 6, -5, 4, -3, 0)]} for crf in (30, 26, 23)]
        rungs[0]["fps"] = 12
        return ladder_of(title, *rungs, keyframes=SHOT_KEYFRAMES, segment_seconds=3)

    kinds = {
        "x264": lambda: ladder_of(title, {"fps": 12}, audio="all"),
        "per-shot": per_shot,
        "vp9": lambda: coded("vp9"),
        "svtav1": lambda: coded("svtav1"),
    }

    def made(kind):
        if not (root / kind).exists():
            ladder.encode(kinds[kind](), root / kind, hls=True, dash=True, cache_dir=root / "cache")
        return root / kind

    return made


def audio_of(master, variant):
    return list(master["mediaGroups"]["AUDIO"].get(variant["attributes"].get("AUDIO"), {}).values())


def assert_rates_are_as_declared(folder):
    master = parse(folder / "master.m3u8")
    for variant in (*master["playlists"], *master["iFramePlaylists"]):
        audio = np.max([playlist_bps(folder, entry) for entry in audio_of(master, variant)] or [0], axis=0)
        declared = [int(variant["attributes"][name]) for name in ("BANDWIDTH", "AVERAGE-BANDWIDTH")]
        assert declared == pytest.approx(playlist_bps(folder, variant) + audio, rel=0.001)
    return master


def watched(browser, folder, player, manifest):
    """What the player showed. It must have met no error."""
    with served(folder) as address, browser.new_page() as page:
        missing = []
        page.on("response", lambda response: response.ok or missing.append(response.url))
        page.goto(f"{address}/index.html")
        seen = page.evaluate("([player, url]) => watch(player, url)", [player, f"{address}/{manifest}"])
    assert (seen["errors"], missing) == ([], [])
    return seen


@pytest.mark.parametrize("kind", ["x264", "per-shot"])
def test_hls_declares_what_the_segments_measure_and_meets_apples_musts(package, kind):
    master = assert_rates_are_as_declared(package(kind))
    assert master["independentSegments"] and len(master["playlists"]) == len(master["iFramePlaylists"]) == 3
    assert sorted(variant["attributes"]["FRAME-RATE"] for variant in master["playlists"]) == [12, 24, 24]
    starts = set()
    for variant in master["playlists"]:
        assert re.fullmatch(r"avc1\.6400[0-9a-f]{2},mp4a\.40\.2", variant["attributes"]["CODECS"])
        assert variant["attributes"]["VIDEO-RANGE"] == "SDR"
        for media in (entry["media"] for entry in (variant, *audio_of(master, variant))):
            durations = [segment["duration"] for segment in media["segments"]]
            assert (media["playlistType"], media["endList"]) == ("VOD", True)
            assert media["targetDuration"] == master["playlists"][0]["media"]["targetDuration"] > max(durations) - 0.5
            assert sum(durations) == pytest.approx(193 / 24, abs=0.05)
        starts.add(tuple(accumulate(segment["duration"] for segment in variant["media"]["segments"][:-1])))
    assert len(starts) == 1


def test_bandwidth_follows_a_burst_and_not_a_last_frame(package):
    folder = package("x264")
    top = next(v for v in parse(folder / "master.m3u8")["playlists"] if "r2" in v["uri"])
    sizes = [packet.size for packet in stored_packets(folder / "r2.mp4")]
    burst, last_frame = 4 * sum(sizes[96:144]), 8 * 24 * sizes[-1]
    assert last_frame > 1.2 * burst > 2 * np.mean(sizes) * 8 * 24
    assert top["attributes"]["BANDWIDTH"] - 130_000 == pytest.approx(burst, rel=0.03)


@pytest.mark.parametrize("kind", ["x264", "per-shot"])
def test_dash_names_the_same_segments_with_their_real_rates_and_times(package, kind):
    folder = package(kind)
    manifest, target = (
        parse(folder / "manifest.mpd"),
        parse(folder / "master.m3u8")["playlists"][0]["media"]["targetDuration"],
    )
    audio = [entry for group in manifest["mediaGroups"]["AUDIO"]["audio"].values() for entry in group["playlists"]]
    named = set()
    for entry in (*manifest["playlists"], *audio):
        assert entry["attributes"]["BANDWIDTH"] == pytest.approx(
            measured_bps(folder, entry["segments"], target)[0], 1e-3
        )
        for segment in entry["segments"]:
            named.add(folder / segment["uri"])
            (folder.parent / "one.mp4").write_bytes(
                b"".join((folder / part["uri"]).read_bytes() for part in (segment["map"], segment))
            )
            with av.open(str(folder.parent / "one.mp4")) as container:
                first = next(container.demux())
            assert max(0.0, float(first.pts * first.time_base)) == pytest.approx(segment["presentationTime"], abs=1e-6)
            assert first.is_keyframe
    assert named == set(folder.rglob("*.m4s"))


def test_each_entry_of_an_iframe_playlist_decodes_alone(package, tmp_path):
    folder = package("per-shot")
    entry = parse(folder / "master.m3u8")["iFramePlaylists"][0]
    track, times = (folder / entry["uri"]).parent, []
    for segment in entry["media"]["segments"]:
        part = (track / segment["uri"]).read_bytes()[segment["byterange"]["offset"] :][: segment["byterange"]["length"]]
        (tmp_path / "one.mp4").write_bytes((track / segment["map"]["uri"]).read_bytes() + part)
        with av.open(str(tmp_path / "one.mp4")) as container:
            packet = next(container.demux())
            (frame,) = *packet.decode(), *container.streams[0].decode(None)
        assert frame.key_frame and not packet.is_corrupt
        times.append(frame.pts * packet.time_base)
    assert [float(time) for time in times] == pytest.approx([frame / 24 for frame in SHOT_KEYFRAMES])


@needs_ffmpeg
@pytest.mark.parametrize(("kind", "manifest"), [("x264", "master.m3u8"), ("per-shot", "manifest.mpd")])
def test_ffmpeg_plays_the_same_pictures_as_the_mp4_in_step_with_the_sound(package, kind, manifest, tmp_path):
    folder = package(kind)

    def pictures(file, video):
        ffmpeg("-xerror", "-i", folder / file, "-map", f"0:v:{video}", "-f", "framecrc", tmp_path / "sums")
        return [line.split()[-1] for line in (tmp_path / "sums").read_text().splitlines() if line[0] != "#"]

    widths = [stream["width"] for stream in ffprobe(folder / manifest, "stream=width", "v")["streams"]]
    assert pictures(manifest, widths.index(256)) == pictures("r2.mp4", 0)
    assert marks(folder / manifest, widths.index(128)) == pytest.approx((MARK_S, MARK_S, 500), abs=0.002)


def test_audio_tracks_become_renditions_with_their_languages(package):
    for manifest in ("master.m3u8", "manifest.mpd"):
        (group,) = parse(package("x264") / manifest)["mediaGroups"]["AUDIO"].values()
        assert [(entry["language"], entry["default"]) for entry in group.values()] == [("en", True), ("fr", False)]


@pytest.mark.parametrize(
    ("kind", "player", "manifest"),
    [
        *((kind, "hls.js", "master.m3u8") for kind in ("x264", "per-shot", "vp9", "svtav1")),
        *((kind, "shaka", "manifest.mpd") for kind in ("x264", "per-shot", "vp9", "svtav1")),
    ],
)
def test_a_player_switches_through_every_rung_and_seeks_and_ends(package, browser, kind, player, manifest):
    seen = watched(browser, package(kind), player, manifest)
    assert sorted(seen["shown"]) == [128, 192, 256]
    assert seen["sound"] and seen["duration"] == pytest.approx(193 / 24, abs=0.15)


@pytest.mark.parametrize("frames", [1, 10])
def test_a_very_short_title_is_a_valid_package(tmp_path, frames):
    title = make_title(tmp_path / "title.mkv", frames=frames, fps=Fraction(30_000, 1001))
    ladder.encode(ladder_of(title), tmp_path, hls=True, dash=True, cellular=True)
    for variant in assert_rates_are_as_declared(tmp_path)["playlists"]:
        assert (variant["media"]["targetDuration"], len(variant["media"]["segments"])) == (1, 1)
    assert parse(tmp_path / "manifest.mpd")["duration"] == pytest.approx(frames * 1.001 / 30, abs=1e-5)
    with av.open(str(tmp_path / "master.m3u8")) as container:
        assert len(list(container.decode(video=0))) == frames


def test_the_cellular_variant_peaks_under_192_with_its_audio_and_comes_only_on_request(tmp_path):
    title = make_title(tmp_path / "title.mkv", seconds=4, burst=range(96))
    plan = plan_of(title, {"bitrate_kbps": 200, "crf": 18}, preset="veryfast", segment_seconds=1, gop=24)
    peaks = []
    for cellular in (True, False):
        delivered = ladder.encode(plan, tmp_path, hls=True, cellular=cellular)
        master = assert_rates_are_as_declared(tmp_path)
        assert len(master["playlists"]) == len(delivered.rungs) == 1 + cellular
        peaks.append(min(variant["attributes"]["BANDWIDTH"] for variant in master["playlists"]))
    assert 100_000 < peaks[0] <= 192_000 < peaks[1]
    assert not (tmp_path / "stream" / "video" / "cellular").exists()


@needs_ffmpeg
@pytest.mark.parametrize(("transfer", "video_range", "code"), [("smpte2084", "PQ", 16), ("arib-std-b67", "HLG", 18)])
def test_hdr_in_two_codecs_shares_a_package_with_sdr(tmp_path, transfer, video_range, code):
    tags = ["-colorspace", "bt2020nc", "-color_primaries", "bt2020", "-color_trc", transfer]
    picture = f"testsrc2=s=128x72:r=24:d=0.5,format=yuv420p10le,setparams=color_trc={transfer}"
    ffmpeg("-f", "lavfi", "-i", picture, *tags, "-c:v", "ffv1", title := tmp_path / "title.mkv")
    hdr = [plan_of(title, {"name": name}, keep_hdr=True, **settings_for(name)) for name in ("x265", "svtav1")]
    delivered = ladder.encode([*hdr, plan_of(title)], tmp_path, hls=True, dash=True)
    assert delivered.delivery.plans == ("delivered.json", "delivered-2.json", "delivered-3.json")

    hevc, av1, avc = (variant["attributes"] for variant in assert_rates_are_as_declared(tmp_path)["playlists"])
    assert [variant["VIDEO-RANGE"] for variant in (hevc, av1, avc)] == [video_range, video_range, "SDR"]
    assert re.fullmatch(rf"av01\.0\.\d\dM\.10\.0\.11\d\.09\.{code}\.09\.0", av1["CODECS"])
    assert hevc["CODECS"] == hevc_codec_by_ffmpeg(tmp_path / "stream" / "video" / "x265")
    assert hevc["CODECS"].startswith("hvc1.2.4.")
    for name in ("x265", "svtav1"):
        (stream,) = ffprobe(tmp_path / f"{name}.mp4", "stream")["streams"]
        assert (stream["pix_fmt"], stream["color_transfer"]) == ("yuv420p10le", transfer)
    sets = (tmp_path / "manifest.mpd").read_text().split("<AdaptationSet")[1:]
    assert [re.findall(r'codecs="(\w+)', text) for text in sets] == [["hvc1"], ["av01"], ["avc1"]]
    assert [f'TransferCharacteristics" value="{code}"' in text for text in sets] == [True, True, False]


@needs_ffmpeg
def test_the_hevc_codec_string_is_that_of_the_init_segment(tmp_path):
    title = make_title(tmp_path / "title.mkv", frames=4, languages=())
    ladder.encode(
        plan_of(title, {"maxrate_kbps": 900, "bufsize_kbps": 1800}, **settings_for("x265")), tmp_path, hls=True
    )
    (variant,) = parse(tmp_path / "master.m3u8")["playlists"]
    assert variant["attributes"]["CODECS"] == hevc_codec_by_ffmpeg(tmp_path / "stream" / "video" / "r0")
    assert variant["attributes"]["CODECS"] == "hvc1.1.6.L60.90"


def hevc_codec_by_ffmpeg(track):
    """From the bits of the parameter sets in the init segment, as the trace_headers filter prints them."""
    (track / "one").write_bytes((track / "init.mp4").read_bytes() + (track / "1.m4s").read_bytes())
    log = ffmpeg("-i", track / "one", "-c", "copy", "-bsf", "trace_headers", "-f", "null", "-")
    bits = dict(re.findall(r" general_(\S+) +([01]+) = ", log.partition("Extradata")[2].partition("Packet:")[0]))
    compatible = sum(int(bits[f"profile_compatibility_flag[{index}]"]) << index for index in range(32))
    names = "progressive_source", "interlaced_source", "non_packed_constraint", "frame_only_constraint"
    constraints = int("".join(bits[f"{name}_flag"] for name in names), 2) << 4
    tier, level = "LH"[int(bits["tier_flag"])], int(bits["level_idc"], 2)
    return f"hvc1.{int(bits['profile_idc'], 2)}.{compatible:X}.{tier}{level}.{constraints:X}"


@needs_ffmpeg
def test_hdr_alone_gets_an_sdr_ladder_for_hls(tmp_path):
    picture = "testsrc2=s=128x72:r=24:d=0.5,format=yuv420p10le,setparams=color_trc=smpte2084"
    ffmpeg("-f", "lavfi", "-i", picture, "-color_trc", "smpte2084", "-c:v", "ffv1", tmp_path / "title.mkv")
    ladder.encode(tmp_path / "title.mkv", tmp_path, hls=True, keep_hdr=True, max_rungs=1, **settings_for("x265"))
    variants = [variant["attributes"] for variant in parse(tmp_path / "master.m3u8")["playlists"]]
    assert {(variant["CODECS"][:4], variant["VIDEO-RANGE"]) for variant in variants} == {
        ("hvc1", "PQ"),
        ("avc1", "SDR"),
    }


def test_a_per_shot_plan_from_the_planner_is_packaged_and_plays(clip, browser, tmp_path):
    settings = {"per_shot": True, "preset": "veryfast", "sizes": "108p,144p", "force_sizes": "108p,144p", "rungs": 2}
    plan = ladder.encode(clip, tmp_path, hls=True, segment_seconds=3, **settings)
    assert 60 in plan.keyframes  # the cut
    assert_rates_are_as_declared(tmp_path)
    assert watched(browser, tmp_path, "hls.js", "master.m3u8")["shown"] == [192, 256]
