"""What `encode` may and may not do to the files in its folder."""

import shutil

import pytest
from delivery_support import make_title
from encoder_support import plan_of
from filelock import FileLock

import ladder
from ladder.errors import InputError, LadderError


@pytest.fixture(scope="module")
def title(tmp_path_factory):
    return make_title(tmp_path_factory.mktemp("title") / "title.mkv", seconds=1, size=(64, 36))


@pytest.fixture
def plan(title):
    return plan_of(title, preset="ultrafast", segment_seconds=0.5)


@pytest.mark.parametrize(
    "name", ["r0.mp4", "delivered.json", "master.m3u8", "manifest.mpd", "frames/r0.csv", "stream/audio/1-128k/2.m4s"]
)
def test_a_users_file_is_replaced_only_by_force(plan, tmp_path, name):
    (file := tmp_path / "out" / name).parent.mkdir(parents=True)
    file.write_text("mine")
    stages = []
    with pytest.raises(InputError, match="--force"):
        ladder.encode(plan, tmp_path / "out", hls=True, dash=True, progress=lambda stage, *_: stages.append(stage))
    assert file.read_text() == "mine" and not stages
    ladder.encode(plan, tmp_path / "out", hls=True, dash=True, force=True)
    assert file.read_bytes() != b"mine"


def test_its_own_files_are_replaced_until_the_user_alters_them(plan, tmp_path):
    ladder.encode(plan, tmp_path, hls=True)
    ladder.encode(plan, tmp_path, hls=True)
    with (tmp_path / "master.m3u8").open("a") as file:
        file.write("# my subtitles\n")
    with pytest.raises(InputError, match=r"master\.m3u8"):
        ladder.encode(plan, tmp_path, hls=True)


def test_a_new_package_clears_away_the_old_one_and_nothing_else(plan, tmp_path):
    ladder.encode(plan, tmp_path, hls=True, dash=True)
    (tmp_path / "stream" / "video" / "r0" / "notes.txt").write_text("mine")
    ladder.encode(plan, tmp_path, dash=True, segment_seconds=6, audio="none")
    assert not (tmp_path / "master.m3u8").exists()
    left = sorted(path.name for path in (tmp_path / "stream").rglob("*.*"))
    assert left == ["1.m4s", "init.mp4", "notes.txt"]


@pytest.mark.parametrize("link", ["same name", "symbolic", "hard"])
def test_the_source_is_never_replaced_even_by_force(plan, title, tmp_path, link):
    source = tmp_path / ("r0.mp4" if link == "same name" else "source.mkv")
    shutil.copy(title, source)
    if link != "same name":
        (tmp_path / "r0.mp4").symlink_to(source) if link == "symbolic" else (tmp_path / "r0.mp4").hardlink_to(source)
    with pytest.raises(InputError, match="also an input"):
        ladder.encode(plan, tmp_path / "sub" / "..", source=source, force=True)
    assert source.read_bytes() == title.read_bytes()


def test_a_plan_is_not_replaced_by_its_own_record(plan, tmp_path):
    plan.save(tmp_path / "delivered.json")
    with pytest.raises(InputError, match="also an input"):
        ladder.encode(tmp_path / "delivered.json", tmp_path, force=True)


@pytest.mark.parametrize("name", ["", "stream", "frames"])
def test_a_file_where_a_folder_is_needed_is_named(plan, tmp_path, name):
    (file := tmp_path / "out" / name).parent.mkdir(exist_ok=True)
    file.write_text("mine")
    with pytest.raises(InputError, match="needs a folder here"):
        ladder.encode(plan, tmp_path / "out", hls=True, force=True)


def test_two_runs_do_not_share_a_folder(plan, tmp_path):
    with FileLock(tmp_path / ".ladder-lock"), pytest.raises(LadderError, match="another run"):
        ladder.encode(plan, tmp_path)


def test_a_run_that_stops_while_it_moves_files_leaves_no_index_and_is_no_obstacle(plan, tmp_path, monkeypatch):
    ladder.encode(plan, tmp_path, hls=True, audio="none")
    replace = type(tmp_path).replace

    def stopping(path, target):
        if target == tmp_path / "stream" / "video" / "r0" / "2.m4s":
            raise KeyboardInterrupt
        return replace(path, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(type(tmp_path), "replace", stopping)
        ladder.encode(plan, tmp_path, hls=True)
    assert not (tmp_path / "master.m3u8").exists() and not (tmp_path / "delivered.json").exists()
    assert ladder.encode(plan, tmp_path, hls=True).stats.frames_encoded == 0
