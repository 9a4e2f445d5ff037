"""Config files as people save and type them."""

from fractions import Fraction

import pytest

from ladder import Config, InputError, load_config

CLEAN = "# café\nencoder: x264\nmax_bitrate: 4500\nmax_size: 1280x720\nsizes: [360p, 720p]\n"
EXPECTED = {"encoder": "x264", "max_bitrate": 4500, "max_size": "1280x720", "sizes": ("360p", "720p")}


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(content, **overrides):
        (tmp_path / "c.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_config("c.yaml", **overrides)

    return load


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", " \t\n", "\n\n")),
        *(CLEAN.replace("4500", rate) for rate in ("4.5M", "4500k", "4.5 Mbit/s", "4500 kbps", "'4500'", "04500")),
        *(CLEAN.replace(": ", gap) for gap in (":\t", ":\xa0", " :  ")),
        *(CLEAN.replace("max_bitrate", key) for key in ("max-bitrate", "Max_Bitrate", "--max-bitrate")),
        *(CLEAN.replace("[360p, 720p]", sizes) for sizes in ("360p,720P", "[360, 720]", "\n\t- 360p\n\t- 720p")),
        CLEAN.replace("x264", "X264").replace("1280x720", "1280X720"),
        f"---\n{CLEAN}effort:\npreset: null\n---\n",
    ],
)
def test_a_file_as_it_was_saved_equals_the_clean_one(load, content):
    assert load(content).model_dump(exclude_unset=True) == EXPECTED


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("pixel_aspect: 32:27", Fraction(32, 27)),
        ("crop: 64:48:0:10", "64:48:0:10"),
        ("start: 1:30.5", 90.5),
        ("deinterlace: off", "off"),
        ("mirror: no", False),
        ("rungs: 010", 10),
        ("max_fps: 29.97", Fraction(30000, 1001)),
        ("fps: 2997/100", Fraction(2997, 100)),
        ("encoder_options: {level: 4.10}", {"level": "4.10"}),
    ],
)
def test_values_mean_what_they_say_and_not_what_yaml_would_make_of_them(load, line, value):
    assert getattr(load(line), line.partition(":")[0]) == value


def test_an_empty_file_gives_the_defaults_and_overrides_win(load):
    assert load("# nothing\n") == load("") == Config()
    assert load(CLEAN, max_bitrate="2M").max_bitrate == 2000


def test_an_alias_is_expanded(load):
    assert load("sizes: &both [360p, 720p]\nforce_sizes: *both").force_sizes == ("360p", "720p")


BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("rungs: 3\nmax_bitrat: 4M", "c.yaml, line 2: max_bitrat: unknown key; did you mean max_bitrate?"),
        ("color_range: full", "line 1: color_range: unknown key; did you mean colour_range?"),
        ("custom_encoder:\n  codex: a", "line 2: custom_encoder.codex: unknown key; did you mean codec?"),
        ("\neffort: fsat", "line 2: effort: 'fsat' is not allowed; did you mean fast?"),
        ("sizes:\n - 360p\n - big", "line 3: sizes[1]: 'big' is not a size"),
        ("max_bitrate: 4,5M", "max_bitrate: '4,5M' is not a bitrate"),
        ("max_bitrate: 800000", "could be bit/s or kbit/s; give it a unit, such as 800k"),
        ("peak_ratio: .nan", "peak_ratio: '.nan' is not a number"),
        ("rungs: 99", "rungs: must be less than or equal to 30, not '99'"),
        ("min_bitrate: 2M\nmax_bitrate: 1M", "c.yaml: min_bitrate (2000) is above max_bitrate (1000)"),
        ("rungs: 3\nrungs: 4", "line 2: rungs is given twice, here and on line 1"),
        ("max_size: 360p\nmax-size: 720p", "line 2: max_size is given twice"),
        ("rungs: 3\n---\nrungs: 4", "line 3: a second YAML document"),
        ("rungs: 3\nencoder: 'x264\n\n", "line 2: not valid YAML"),
        ("rungs: 3\n\x07", "line 2: not valid YAML"),
        ("rungs=3", "a config holds lines such as"),
        ("[a]: 3", "line 1: a key must be a word"),
        ("preset: é".encode("cp1252"), "line 1: a character here is not UTF-8"),
        (b"\0\0\0 ftypisom\0\0\2\0\0\0\0\0", "not a text file"),
        ("#" * 70_000, "a config may have at most 64 KiB"),
        ("sizes: " + "[" * 60_000, "nested more than 16 deep"),
        ("sizes: &a [*a]", "nested more than 16 deep"),
        (BOMB, "more than 10,000 values"),
    ],
    ids=lambda value: ascii(value[:24]),
)
def test_a_bad_file_gets_one_line_with_the_place_and_the_cause(load, content, message):
    with pytest.raises(InputError) as raised:
        load(content)
    assert message in str(raised.value)
    assert "\n" not in str(raised.value)


def test_a_bad_override_is_not_blamed_on_the_file(load):
    with pytest.raises(InputError, match=r"^max_size: 'huge' is not a size"):
        load(CLEAN, max_size="huge")


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    with pytest.raises(InputError, match=r"none\.yaml: no such file"):
        load_config(tmp_path / "none.yaml")
    with pytest.raises(InputError, match="is a directory"):
        load_config(tmp_path)
