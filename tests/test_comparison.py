"""Audience files, and a plan beside a fixed ladder."""

import json

import numpy as np
import pytest
from support import ffmpeg, ffmpeg_ssim, ffprobe_kbps, make_clip, needs_ffmpeg, run_ladder

import ladder
from ladder.config import load_config
from ladder.config.loading import presets
from ladder.planner import check_settings

CLEAN = "bandwidth,up_to,screen,share\n400,1200,540p,12.5\n4500,,1080p,87.5\n"
EUROPEAN = "\ufeffsep=;\nIn May;;;\n\nShare; Bandwidth;Up to;Screen\n12,5%;400k;1,2M;540\n;;;\n87,5%;4,5 Mbps;;1080P"
YAML = """viewers:
- {bandwidth: 400k, up_to: 1.2M, screen: 540p, share: 12.5}
- {bandwidth: 4.5M, screen: 1080, share: 87.5%}
"""


def market(**settings):
    return check_settings(load_config(**settings))[2]


def viewers_in(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return [tuple(dict(row).values()) for row in market(audience=path).audience.viewers]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CLEAN),
        ("a.txt", CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16")),
        ("a.CSV", EUROPEAN),
        ("a.csv", "country,bandwidth,up_to,screen,share\n# by hand\nIE,400,1200,540p,12.5\nFR,4500,,1080p,87.5\n"),
        ("a.yml", YAML),
    ],
)
def test_an_audience_is_read_as_people_save_it(tmp_path, name, content):
    assert viewers_in(tmp_path / name, content) == [(400, 1200, "540p", 12.5), (4500, None, "1080p", 87.5)]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.csv",
            "bandwidth,shares\n400,1",
            "line 1: unknown column 'shares'; remove or rename it: did you mean share",
        ),
        ("a.csv", "bandwidth;share\n\n1.500;1", "line 3: bandwidth: 1.500 could be thousands or a fraction"),
        ("a.csv", "bandwidth,share\n1,500,1", "line 2: this row has more cells than the header"),
        ("a.csv", "bandwidth,share\n#N/A,1", "line 2: viewers.0..bandwidth: '#N/A' is not a bitrate"),
        ("a.csv", "bandwidth,share\n400,1\n500,", r"viewers\[1\] has no share"),
        ("a.csv", "bandwidth,share\n400,0", "every share is 0"),
        ("a.csv", "bandwidth\n1.5\n4.5\n20", "for Mbit/s, write 4.5M"),
        ("a.csv", "bandwidth,up_to\n400,300", r"line 2: .*up_to \(300\) is below bandwidth"),
        ("a.csv", "", "needs a header line with the column `bandwidth`"),
        ("a.csv", "bandwidth\n" + "400\n" * 10_001, "at most 10000"),
        ("a.yaml", "- 400", "has a line `viewers:`"),
    ],
    ids=range(11),
)
def test_a_bad_audience_is_refused_with_its_cause(tmp_path, name, content, message):
    with pytest.raises(ladder.InputError, match=message):
        viewers_in(tmp_path / name, content)


def test_presets_are_marked_as_illustrative_and_the_fixed_ladder_follows_the_codec():
    assert [market(audience=name).audience.illustrative for name in presets("audiences")] == [True] * 3
    assert [market(encoder=name).fixed.name for name in ("x264", "x265")] == ["Apple H.264", "Apple HEVC"]
    with pytest.raises(ladder.InputError, match="did you mean mobile"):
        market(audience="mobil")


def test_a_config_finds_the_audience_beside_it(tmp_path):
    (tmp_path / "ours.csv").write_text(CLEAN)
    (tmp_path / "config.yaml").write_text("audience: ours.csv")
    assert market(config=tmp_path / "config.yaml").audience.name == "ours"


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """A clip, two groups of viewers, a fixed ladder, and a cache."""
    folder = tmp_path_factory.mktemp("comparison")
    (folder / "ours.csv").write_text("bandwidth,share\n100,1\n5000,3\n")
    (folder / "old.csv").write_text("size,bitrate\n90p,30\n180p,150\n720p,900\n")
    settings = {"sizes": "90p,180p", "effort": "exhaustive", "cache_dir": folder / "cache", "min_bitrate": 8}
    files = {"audience": folder / "ours.csv", "fixed_ladder": folder / "old.csv"}
    return make_clip(folder / "clip.mp4", 320, 180, frames=48, shots=1), settings | files


def test_the_figures_follow_from_the_rungs(small):
    video, settings = small
    plan = ladder.plan(video, **settings, optimise="steps")
    found, top = plan.comparison, plan.rungs[-1]
    slow = [rung for rung in plan.rungs if rung.bitrate_kbps <= 80][-1]
    assert found.ladder.ssim == pytest.approx(0.25 * slow.ssim + 0.75 * top.ssim, abs=1e-6)
    assert found.ladder.traffic_kbps == pytest.approx(0.25 * slow.bitrate_kbps + 0.75 * top.bitrate_kbps, abs=0.01)
    assert found.ladder.storage_mb == pytest.approx(sum(rung.bitrate_kbps for rung in plan.rungs) * 2 / 8000, rel=1e-4)
    assert [(p.height, p.bitrate_kbps, p.share) for p in found.fixed_rungs] == [(90, 30, 0.25), (180, 150, 0.75)]
    assert (found.fixed.traffic_kbps, found.fixed.storage_mb) == (120, 0.045)
    assert found.fixed_at_equal_quality.ssim == found.ladder.ssim

    low, high = found.fixed_rungs
    for rung in plan.rungs:
        point, way = (
            found.equal_quality[rung.name],
            np.log((1 - low.ssim) / (1 - rung.ssim)) / np.log((1 - low.ssim) / (1 - high.ssim)),
        )
        assert point.extrapolated == (not 0 <= way <= 1)
        assert point.extrapolated or point.bitrate_kbps == pytest.approx(30 * 5**way, abs=0.01)
    assert {point.extrapolated for point in found.equal_quality.values()} == {True, False}
    assert "storage_mb" in found.fixed_at_equal_quality.extrapolated


@needs_ffmpeg
def test_a_fixed_rung_has_the_quality_of_a_real_encode(small, tmp_path):
    video, settings = small
    point, real = ladder.plan(video, **settings).comparison.fixed_rungs[0], []
    for crf in (18, 22, 26, 30, 34):
        file = tmp_path / f"{crf}.mp4"
        ffmpeg("-i", video, "-vf", "scale=160:90:flags=lanczos", "-crf", crf, "-g", 48, "-threads", 1, file)
        real.insert(0, (np.log(ffprobe_kbps(file)), ffmpeg_ssim(file, video)))
    assert real[0][0] < np.log(30) < real[-1][0]
    assert point.ssim == pytest.approx(np.interp(np.log(30), *zip(*real, strict=True)), abs=0.004)


def test_a_plan_for_an_audience_outlives_its_file(small, tmp_path):
    video, settings = small
    audience, output = tmp_path / "gone.csv", tmp_path / "plan.json"
    audience.write_text("bandwidth\n100\n5000\n")
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in (settings | {"audience": audience}).items()]
    assert run_ladder("plan", video, *flags, "-o", audience, "--force").returncode == 2
    shown = run_ladder("plan", video, *flags, "-o", output).stdout
    assert "Audience (gone): SSIM 0." in shown and "At equal quality: traffic" in shown
    audience.unlink()
    slow, fast = json.loads(output.read_text())["rungs"]
    assert 72 < slow["bitrate_kbps"] <= 80.1 < fast["bitrate_kbps"]
    assert ladder.encode(output, tmp_path / "out").comparison.audience == "gone"
