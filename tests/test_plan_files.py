"""Plans on their way to a file and back, and as people edit them."""

import json
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError
from support import make_clip

import ladder
from ladder import InputError, Plan, documents
from ladder.media.shape import Crop, Shape
from ladder.media.timing import Deinterlacing, Timing


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("plans")


@pytest.fixture(scope="module")
def plan(folder):
    return ladder.plan(make_clip(folder / "café.mp4", 128, 72, frames=60), cache_dir=folder / "cache")


NUMBERS = st.floats(1e-9, 1e9)
RATIOS = st.fractions(1, 240, max_denominator=10**6)
SETTINGS = st.fixed_dictionaries(
    {},
    optional={
        "target": st.floats(0.5, 0.9999).map("ssim={}".format),
        "max_bitrate": st.floats(1, 1000).map("{}M".format),
        "sizes": st.lists(st.sampled_from(["720P", 360, "1280X720"]), min_size=1, max_size=4),
        "max_fps": RATIOS | st.just("29.97"),
        "start": st.floats(0, 1e5),
        "rotate": st.sampled_from([0, "90", 270]),
        "crop": st.just("64x48+2+2"),
        "pixel_aspect": RATIOS,
        "colour_transfer": st.sampled_from(["pq", "HLG", "bt709"]),
        "encoder_options": st.dictionaries(st.sampled_from(["tune", "-bf", "x264-params"]), st.text() | st.integers()),
    },
)
SHAPES = st.none() | st.builds(
    Shape, stored_width=st.integers(2, 8192), stored_height=st.just(72), rotate=st.sampled_from([0, 90]),
    mirror=st.booleans(), crop=st.none() | st.just(Crop(x=2, y=0, of_width=200, of_height=100)),
)  # fmt: skip
TIMINGS = st.builds(
    Timing,
    stored_fps=st.none() | RATIOS,
    first_s=st.floats(-1e6, 1e6),
    deinterlacing=st.none() | st.builds(Deinterlacing),
)


@given(SETTINGS, SHAPES, TIMINGS, RATIOS, st.text(), st.lists(NUMBERS, min_size=4, max_size=4))
def test_any_plan_survives_a_round_trip(plan, folder, settings, shape, timing, fps, words, numbers):
    found = {"path": words, "shape": shape, "timing": timing, "fps": fps, "duration_s": float(60 / fps)}
    figures = {"fps": fps / 2, "crf": numbers[0], "bitrate_kbps": numbers[1], "gop_crf": tuple(numbers[2:])}
    varied = plan.model_copy(
        update={
            "source": plan.source.model_copy(update=found),
            "config": ladder.load_config(**settings),
            "rungs": tuple(rung.model_copy(update=figures) for rung in plan.rungs),
            "notes": (words, "\ufffd\0"),
        }
    )
    varied.save(folder / "varied.json")
    loaded = Plan.load(folder / "varied.json")
    assert loaded.model_dump() == varied.model_dump()
    assert loaded.to_json() == varied.to_json()
    assert loaded.source.fps == Fraction(fps)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_plan_as_windows_saves_it_is_the_same(plan, tmp_path, encoding):
    (tmp_path / "p.json").write_text(plan.to_json(), encoding, newline="\r\n")
    assert Plan.load(tmp_path / "p.json").to_json() == plan.to_json()


def edited(*location, to):
    def edit(text):
        values = inner = json.loads(text)
        for step in location[:-1]:
            inner = inner[step]
        inner[location[-1]] = to(inner) if callable(to) else to
        return json.dumps(values)

    return edit


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: "", "the file is empty"),
        (lambda text: text[: text.index('"rungs": [')], "the file ends too early"),
        (lambda text: text.replace('"format": 1,', '"format": 1'), "p.json, line 3: not the JSON of a plan"),
        (lambda text: text.replace('"format": 1,', '"format": 1, "format": 1,'), "format is given twice"),
        (lambda text: text.encode("cp1252", "replace"), "line 4: a character here is not UTF-8"),
        (lambda text: f"// mine\n{text}", "line 1: not the JSON of a plan: expecting value at '// mine'"),
        (lambda text: text.rstrip()[:-1] + ",}", "comma"),
        (lambda text: '{"name": "package"}', "this JSON is not a plan"),
        (lambda text: "[" * 100_000, "nested more than 16 deep"),
        (lambda text: "[" * 17 + "]" * 17, "nested more than 16 deep"),
        (lambda text: "[" + "[]," * 400_000, "at most 4,000,000 values"),
        (lambda text: '{"format": 2, "novelty": 1}', "has format 2, and this ladder reads format 1; upgrade"),
        (edited("rungs", 0, "crff", to=20), "rungs[0].crff: unknown key; did you mean crf?"),
        (edited("rungs", 0, "crf", to=float("nan")), "rungs[0].crf: nan is not a number"),
        (edited("rungs", 0, "name", to="../up"), "rungs[0].name: must match"),
        (edited("rungs", 0, "width", to=127), "127x72, must be even"),
        (edited("rungs", 0, "height", to=720), "no larger than the source's 128x72"),
        (edited("rungs", 0, "fps", to="10/1"), "rungs[0].fps: 10 must be the source's 24 over a whole number"),
        (edited("rungs", 0, "gop_crf", to=[20]), "rungs[0].gop_crf: has 1 values for 2 GOPs"),
        (edited("rungs", to=lambda plan: plan["rungs"][:1] * 2), "another rung is also named"),
        (edited("keyframes", to=[0, 60]), "keyframes: must start at 0, rise"),
        (edited("source", "frames", to=50), "frames, fps and duration_s disagree"),
    ],
)
def test_a_broken_plan_gets_one_line_with_the_cause(plan, tmp_path, edit, message):
    content = edit(plan.to_json())
    (tmp_path / "p.json").write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(InputError) as raised:
        Plan.load(tmp_path / "p.json")
    assert message in str(raised.value)
    assert "\n" not in str(raised.value)


def test_a_long_list_of_wrong_values_costs_one_error(plan):
    values = json.loads(edited("rungs", 0, "gop_crf", to=["x"] * 1000)(plan.to_json())) | {"cuts": [None] * 1000}
    with pytest.raises(ValidationError) as raised:
        Plan.model_validate(values)
    assert raised.value.error_count() < 5


def test_a_plan_past_the_limit_is_refused(tmp_path):
    with (tmp_path / "p.json").open("wb") as file:
        file.write(b" " * 1000)
        file.truncate(documents.LARGEST_JSON_BYTES + 1)
    with pytest.raises(InputError, match="a plan may have at most 64 MiB"):
        Plan.load(tmp_path / "p.json")
