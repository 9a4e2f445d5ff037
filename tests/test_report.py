import base64
import io
import re
import shlex
import shutil

import av
import numpy as np
import pytest
from encoder_support import DESCRIBED, plan_of, settings_for, stored_frames
from hypothesis import example, given, settings
from hypothesis import strategies as st
from PIL import Image
from report_size import stretched
from support import ffmpeg, make_clip, needs_ffmpeg, run_ladder

import ladder
from ladder.caching import Cache
from ladder.cli.main import build_parser
from ladder.cli.options import settings_from
from ladder.geometry import Geometry
from ladder.reporting import crops, figures
from ladder.reporting.commands import commands
from ladder.reporting.rate_chart import hull
from ladder.reporting.run import page_of
from ladder.reporting.view import LadderView
from ladder.schema import CurvePoints, WorstStretch

ODD = "-it's 10:30, 100%d [é] $(x) <b>.mp4"
MARKUP = "</script></title><img src=x onerror=alert(1)>&amp;"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A real plan, and its encodes."""
    root = tmp_path_factory.mktemp("private")
    video = make_clip(root / "clip.mp4", 480, 270, 48).rename(root / ODD)
    plan = ladder.plan(video, cache_dir=root / "cache", preset="veryfast", gop_seconds=0.5, rungs=3, min_bitrate=40)
    ladder.encode(plan, root / "out", cache_dir=root / "cache")
    plan.save(root / "out" / "plan.json")
    return root / "out"


@pytest.fixture
def planned(folder):
    return ladder.Plan.load(folder / "plan.json")


@pytest.fixture
def delivered(folder):
    return ladder.Plan.load(folder / "delivered.json")


@pytest.fixture
def visit(browser):
    """Opens a file. The test fails if the page logs anything or asks for anything else."""
    page, trouble, opened = browser.new_page(), [], []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, trouble.append)
    page.on("request", lambda request: opened.append(request.url))

    def open_file(path, width=1200):
        page.set_viewport_size({"width": width, "height": 900})
        page.goto(path.as_uri())
        return page

    yield open_file
    page.close()
    assert not trouble and all(url.startswith("file:") and url.endswith(".html") for url in opened)


def pictures_in(page):
    found = re.findall(r'src="data:image/png;base64,([^"]+)" alt="Crop of ([^"]+)"', page)
    return {name: np.asarray(Image.open(io.BytesIO(base64.b64decode(data))), float) for data, name in found}


def test_the_page_tells_planned_from_measured_and_answers_the_pointer(folder, planned, delivered, visit):
    page = visit(folder / "report.html")
    assert page.inner_text("h1") == ODD and str(folder.parent) not in page.content()
    saved = planned.comparison.traffic_saved
    assert f"{abs(saved):.0%} {'less' if saved > 0 else 'more'}" in page.inner_text(".cards")
    rows = page.locator(".rungs tbody tr").all()[::-1]
    dots = page.locator(".chart.wide .rung.measured").all()[::-1]
    for row, dot, plan, real in zip(rows, dots, planned.rungs, delivered.rungs, strict=True):
        assert f"{real.ssim:.4f}" in row.locator("span.measured").all_inner_texts()
        assert f"planned {plan.ssim:.4f}" in row.locator(".estimated").all_inner_texts()
        assert plan.reason in row.inner_text()
        dot.scroll_into_view_if_needed()
        page.evaluate("new Promise(requestAnimationFrame)")
        dot.hover(force=True)
        assert page.inner_text("#tip").endswith(f"{real.bitrate_kbps:,.0f} kbit/s, SSIM {real.ssim:.4f}\nmeasured")
    page.locator(".chart.wide .column").nth(2).hover(force=True)
    assert f"{real.name}: {real.gop_ssim[2]:.4f}" in page.inner_text("#tip")
    for mark in (".hull", ".probe", ".fixed-rung", ".cut", ".sampled", ".worst"):
        assert page.locator(f".chart.wide {mark}").count(), mark
    assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [240] * 5
    page.click(".command button")
    assert page.evaluate("getSelection().toString()").strip() == commands(delivered, "plan.json")["Plan this ladder"]


def test_marks_lie_where_the_axes_say(folder, delivered, visit):
    chart = visit(folder / "report.html").locator(".chart.wide").first

    def reader(axis, coordinate, bend):
        script = f"ticks => ticks.map(t => [t.firstChild.{coordinate}.baseVal.value, t.textContent.replace(',', '')])"
        places, values = np.array(chart.locator(f".axis.{axis} .tick").evaluate_all(script), float).T
        return np.poly1d(np.polyfit(places, bend(values), 1))

    log_kbps, log_loss = reader("bottom", "x1", np.log), reader("left", "y1", lambda ssim: np.log(1 - ssim))
    for dot, rung in zip(chart.locator(".rung.measured").all(), delivered.rungs[::-1], strict=True):
        assert np.exp(log_kbps(float(dot.get_attribute("cx")))) == pytest.approx(rung.bitrate_kbps, rel=0.005)
        assert np.exp(log_loss(float(dot.get_attribute("cy")))) == pytest.approx(1 - rung.ssim, rel=0.005)


def test_pages_fit_a_phone_and_print(folder, planned, tmp_path, visit):
    titles = folder.parent / ODD, tmp_path / f"{'long' * 50}.mp4"
    ladder.batch(titles, tmp_path, planned.config, cache_dir=folder.parent / "cache")
    smallest_text = """() => Math.min(...[...document.querySelectorAll("text, td, small")]
        .map(element => element.getBoundingClientRect().height).filter(Boolean))"""
    for path in (tmp_path / "index.html", folder / "report.html"):
        for width in (920, 660, 340):
            page = visit(path, width)
            assert page.evaluate("document.documentElement.scrollWidth") == width
        assert page.evaluate(smallest_text) >= 10
    assert 2 <= len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) <= 4
    page.emulate_media(media="print")
    assert page.locator(".chart:visible").count() == 2 and not page.locator("button:visible").count()
    visit(tmp_path / "index.html").click("tbody a")
    assert page.inner_text("h1") == ODD


def test_words_from_a_plan_stay_text_and_a_failed_check_comes_first(planned, tmp_path, visit):
    failed = Geometry(msiq_rmse=0.1, msiq_w=0.1, ok=False, cause=MARKUP)
    words = {
        "rungs": tuple(rung.model_copy(update={"reason": MARKUP, "geometry": failed}) for rung in planned.rungs),
        "notes": (MARKUP,),
        "source": planned.source.model_copy(update={"decisions": (MARKUP,)}),
        "comparison": planned.comparison.model_copy(update={"fixed_name": MARKUP, "audience": MARKUP}),
    }
    ladder.report(planned.model_copy(update=words), tmp_path / "odd.html")
    page = visit(tmp_path / "odd.html")
    assert page.inner_text("header + .alert").endswith(f"failed the geometry check: {MARKUP}")
    assert page.inner_text(".notes") == MARKUP and not page.locator("img").count()
    assert page.locator(".fixed-rung").first.get_attribute("data-tip").startswith(MARKUP)


@needs_ffmpeg
def test_crops_are_what_ffmpeg_shows_at_the_worst_moment(folder, delivered, tmp_path):
    view = LadderView(delivered)
    found = crops.worst_crops(view, crops.Encodes(folder, None, Cache()), 8)
    assert delivered.rungs[0].worst.start_s <= found.seconds < delivered.rungs[0].worst.end_s
    left, top = round(found.box[0] * 480), round(found.box[1] * 270)
    shown = pictures_in((folder / "report.html").read_text(encoding="utf-8"))
    files = {"the source": delivered.source.path} | {rung.name: folder / f"{rung.name}.mp4" for rung in delivered.rungs}
    assert shown.keys() == files.keys()
    expected = {}
    for name, file in files.items():
        to_rgb = "scale=480:270:flags=bicubic+accurate_rnd+full_chroma_int,format=rgb24"
        filters = f"select=eq(n\\,{round(found.seconds * 24)}),{to_rgb},crop=240:160:{left}:{top}"
        ffmpeg("-i", file, "-vf", filters, "-frames:v", 1, tmp_path / "frame.png")
        expected[name] = np.asarray(Image.open(tmp_path / "frame.png"), float)
    for name, picture in shown.items():
        errors = {other: np.abs(picture - frame).mean() for other, frame in expected.items()}
        assert min(errors, key=errors.get) == name and errors[name] < 1


def test_the_crop_is_where_the_pictures_differ():
    clean = np.zeros((540, 640), np.uint8)
    marked = clean.copy()
    marked[200:360, 400:640] = 9
    frames = (av.VideoFrame.from_ndarray(samples, format="yuv420p") for samples in (clean, marked))
    assert crops._most_changed(*frames, crops.CROP) == (400, 200)


def test_what_is_not_at_hand_is_left_out(folder, delivered, tmp_path):
    copy, (low, middle, top) = shutil.copytree(folder, tmp_path / "copy"), (rung.name for rung in delivered.rungs)
    moved = delivered.source.model_copy(update={"path": str(tmp_path / "gone.mp4")})
    delivered.model_copy(update={"source": moved}).save(copy / "delivered.json")
    (copy / f"{middle}.mp4").write_text("damaged")
    shutil.rmtree(copy / "frames")
    page = ladder.report(copy)
    assert [*pictures_in(page)] == [top, low] and "no longer there" in page and str(tmp_path) not in page
    assert [*pictures_in(ladder.report(copy, source=delivered.source.path))] == ["the source", top, low]
    with pytest.raises(ladder.InputError, match="not the video that was planned"):
        ladder.report(copy, source=copy / f"{top}.mp4")
    assert "<img" not in ladder.report(copy, pictures=False) + ladder.report(copy / "plan.json")


def test_the_command_replaces_only_its_own_pages(folder, tmp_path):
    output = tmp_path / "report.html"
    assert run_ladder("report", folder, cwd=tmp_path).returncode == 0
    assert output.read_bytes() == (folder / "report.html").read_bytes()
    ladder.report(folder / "plan.json", output)
    output.write_text("mine")
    for given_, target, cause in [
        (folder, output, "not made by ladder"),
        (folder, folder / "delivered.json", "also an input"),
        (folder, folder.parent / ODD, "also an input"),
        (tmp_path, tmp_path / "new.html", "no delivered.json or plan.json"),
    ]:
        with pytest.raises(ladder.InputError, match=cause):
            ladder.report(given_, target, force=cause == "also an input")
    assert output.read_text() == "mine"


@pytest.mark.parametrize(
    "chosen",
    [
        {},
        {"max_bitrate": "4.5M", "sizes": "270p,320x180", "max_fps": "29.97", "cellular": True, "target": "ssim=0.9"},
        {"encoder_options": {"x264-params": "aq-mode=3:deblock=-1,-1", "tune": "film"}, "start": 0.5, "audio": "none"},
        {"custom_encoder": DESCRIBED, "audience": "mobile"},
    ],
)
def test_the_commands_give_the_same_settings(planned, chosen):
    plan = planned.model_copy(update={"config": ladder.load_config(**chosen)})
    parsed = [build_parser().parse_args(shlex.split(line)[1:]) for line in commands(plan, "-p.json").values()]
    assert settings_from(parsed[0]).model_dump() == plan.config.model_dump()
    assert (parsed[0].video, parsed[0].output) == (f"./{ODD}", "./-p.json")


def test_a_two_hour_title_stays_small_and_keeps_its_worst_moment(delivered):
    plan = stretched(delivered, hours=2, rungs=12)
    ssims = list(plan.rungs[0].gop_ssim)
    ssims[1234] = 0.4321
    dipped = {"gop_ssim": tuple(ssims), "worst": WorstStretch.of([2] * len(ssims), ssims)}
    plan = plan.model_copy(update={"rungs": (plan.rungs[0].model_copy(update=dipped), *plan.rungs[1:])})
    page = page_of([plan], None)
    assert page.count(f"{plan.rungs[0].name}: 0.4321") == 2 and "41:08.0 to 41:10.0" in page
    noise = crops.MOST_PICTURES * (crops.CROP.pixels * 3 + 2000) * 4 / 3
    assert len(page.encode()) + noise < 2e6


@settings(max_examples=25)
@example([(5, 1), (9, 0.999999)])
@given(st.lists(st.tuples(st.floats(0.01, 1e5), st.floats(-0.1, 1)), min_size=1, max_size=4))
def test_any_figures_can_be_drawn(folder, figures_):
    plan = ladder.Plan.load(folder / "plan.json")
    rungs = [
        plan.rungs[0].model_copy(update={"name": f"r{n}", "bitrate_kbps": kbps, "ssim": ssim, "gop_ssim": (ssim,) * 4})
        for n, (kbps, ssim) in enumerate(figures_)
    ]
    page = ladder.report(plan.model_copy(update={"rungs": rungs, "comparison": None}))
    assert not re.search(r"\b(nan|inf)\b", page)
    for x, y in re.findall(r'cx="([^"]+)" cy="([^"]+)" r="6"', page):
        assert 0 <= float(x) <= 980 and 0 <= float(y) <= 450


def test_a_plan_with_only_rungs_has_a_report(clip):
    assert "1 rung<" in ladder.report(plan_of(clip))


def test_the_hull_follows_the_best_curve():
    curves = [
        CurvePoints(width=side, height=side, fps=24, crf=(20, 40), bitrate_kbps=(1000, 100), ssim=ssims)
        for side, ssims in ((100, (0.95, 0.9)), (200, (0.99, 0.8)))
    ]
    assert np.array(hull(curves))[[0, -1]] == pytest.approx(np.array([(100, 0.9), (1000, 0.99)]))


def test_times_round_as_a_clock_does():
    assert [figures.clock(59.96, 1), figures.clock(3599.6), figures.clock(5.25, 2)] == ["1:00.0", "1:00:00", "0:05.25"]


@pytest.mark.parametrize("encoder", ["x264", "x265", "svtav1", "vp9"])
def test_any_frame_of_any_codec_is_found(tmp_path, encoder):
    video = make_clip(tmp_path / "clip.mp4", 128, 72, 24, fps="60000/1001")
    plan = plan_of(video, {"fps": "30000/1001"}, {}, **settings_for(encoder))
    for rung in ladder.encode(plan, tmp_path / "out").rungs:
        for index, frame in enumerate(stored_frames(tmp_path / "out" / f"{rung.name}.mp4")):
            found = crops._rung_frame(tmp_path / "out", rung, index / rung.fps)
            assert found and np.array_equal(found.to_ndarray(), frame.to_ndarray()), index
    assert [*pictures_in((tmp_path / "out/report.html").read_text(encoding="utf-8"))] == ["the source", "r1", "r0"]
