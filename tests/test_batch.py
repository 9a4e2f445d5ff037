import csv
import json
import os
import re
import signal
import subprocess
import sys
from urllib.parse import unquote

import psutil
import pytest
from batch_support import eventually, has_ended, held_process, install_trap, make_titles, rungs_in, start_batch
from filelock import FileLock
from support import run_ladder

import ladder
from ladder.catalogue import run, work
from ladder.catalogue.records import LOCK

ODD = "=it's 10:30, 100%d [é] $(x) <b>#?.mp4"


@pytest.fixture
def calls(monkeypatch):
    """Titles run in this process, and each one that is planned or encoded is noted."""
    noted = []
    for verb in ("plan", "encode"):
        real = getattr(ladder, verb)
        monkeypatch.setattr(ladder, verb, lambda *a, verb=verb, real=real, **k: noted.append(verb) or real(*a, **k))
    monkeypatch.setattr(run, "run_locally", lambda tasks, jobs: (work.do_title(task) for task in tasks))
    return noted


def test_a_catalogue_with_bad_titles_and_its_second_run(tmp_path):
    videos, out = make_titles(tmp_path / "in", "a/same.mp4", "b/same.mp4", ODD), tmp_path / "in" / "out"
    (videos / "text.mp4").write_text("not a video")
    (videos / "poster.jpg").write_text("passed over")
    (videos / "._same.mp4").write_text("hidden")
    done = run_ladder("batch", videos, videos / "a/same.mp4", tmp_path / "missing.mp4", "-o", out)

    assert (done.returncode, done.stdout) == (1, "3 planned, 2 failed\n")
    assert "text.mp4: not a video file" in done.stderr and "missing.mp4: no such file" in done.stderr
    summary = json.loads((out / "summary.json").read_text())
    assert summary["passed_over"] == [str(videos / "poster.jpg")]
    planned = [title for title in summary["titles"] if title["status"] == "planned"]
    assert sorted(path.name for path in out.iterdir() if path.is_dir()) == sorted(t["folder"] for t in planned)
    for title in planned:
        assert ladder.Plan.load(out / title["folder"] / "plan.json").rungs == ladder.plan(title["source"]).rungs
    rows = list(csv.DictReader((out / "summary.csv").read_text(encoding="utf-8").splitlines()))
    assert [row["title"] for row in rows] == ["'" + ODD, "same.mp4", "same.mp4", "text.mp4", "missing.mp4"]
    assert [float(row["top_kbps"]) for row in rows[:3]] == [title["top_kbps"] for title in planned]
    page = (out / "index.html").read_text(encoding="utf-8")
    links = [out / unquote(link) for link in re.findall(r'href="([^"#?]*/report.html)"', page)]
    assert len(set(links)) == 3 and all(link.is_file() for link in links) and "<b>#" not in page

    (videos / "text.mp4").unlink()
    argv = [sys.executable, "-X", "importtime", "-m", "ladder", "batch", videos, "-o", out]
    before = {path: path.stat().st_mtime_ns for path in out.glob("*/*")}
    again = subprocess.run(argv, capture_output=True, text=True, check=True)
    assert again.stdout == "3 planned (3 unchanged)\n"
    assert not re.search(r"\| +(av|numpy|scipy|distributed)$", again.stderr, re.MULTILINE)
    assert before == {path: path.stat().st_mtime_ns for path in out.glob("*/*")}


def test_only_what_is_missing_or_changed_is_done_again(tmp_path, calls):
    videos, out, audience = make_titles(tmp_path / "in", "a.mp4", "b.mp4"), tmp_path / "out", tmp_path / "viewers.csv"

    def work_done(**options):
        calls.clear()
        assert not ladder.batch(videos, out, **options).failed
        return calls

    assert work_done() == ["plan", "plan"]
    (videos / "a.mp4").touch()
    (out / "b/report.html").unlink()
    assert work_done() == [] and (out / "b/report.html").is_file()
    (out / "b/plan.json").unlink()
    assert work_done() == ["plan"]

    found, data = (videos / "a.mp4").stat(), (videos / "a.mp4").read_bytes()
    (videos / "a.mp4").write_bytes(data.replace(b"Lavf", b"Lavg"))
    os.utime(videos / "a.mp4", ns=(found.st_atime_ns, found.st_mtime_ns))
    assert work_done() == ["plan"]

    audience.write_text("bandwidth\n500\n")
    assert work_done(audience=audience) == ["plan", "plan"]
    assert work_done(audience=audience) == []
    audience.write_text("bandwidth\n900\n")
    assert work_done(audience=audience) == ["plan", "plan"]


def test_encodes_are_kept_while_they_are_whole(tmp_path, calls):
    out = videos = make_titles(tmp_path / "in", "a.mp4")

    def work_done(**options):
        calls.clear()
        (title,) = ladder.batch(videos, out, **options).titles
        return title.status, *calls

    assert work_done() == ("planned", "plan")
    assert work_done(hls=True) == ("encoded", "encode")
    assert "Encoded and measured" in (out / "a/report.html").read_text(encoding="utf-8")
    assert work_done(encode=True) == work_done() == ("encoded",)
    (out / "a/report.html").unlink()
    assert work_done(hls=True) == ("encoded",)
    (out / "a/plan.json").unlink()
    assert work_done(hls=True) == ("encoded", "plan")
    next(out.glob("a/stream/**/*.m4s")).unlink()
    assert work_done(hls=True) == ("encoded", "encode")
    assert work_done(dash=True) == ("encoded", "encode")
    assert (out / "a/master.m3u8").is_file() and (out / "a/manifest.mpd").is_file()
    assert work_done(target="crf=30") == ("planned", "plan")
    assert work_done(target="crf=30", encode=True) == ("encoded", "encode")
    assert ladder.Plan.load(out / "a/delivered.json").rungs[-1].crf == 30
    assert ladder.Plan.load(out / "a/delivered.json").delivery.manifests == ("master.m3u8", "manifest.mpd")


def test_an_edited_plan_is_used_and_never_lost(tmp_path, calls):
    videos, out = make_titles(tmp_path / "in", "a.mp4"), tmp_path / "out"
    (name,) = ladder.batch(videos, out, rungs=1).titles[0].rungs
    edited = (out / "a/plan.json").read_text().replace(name, "mine")
    (out / "a/plan.json").write_text(edited)
    assert ladder.batch(videos, out, rungs=1).titles[0].rungs == ("mine",)
    assert "mine" not in ladder.batch(videos, out).titles[0].rungs
    assert [path.read_text() for path in out.glob("a/plan-edited-*.json")] == [edited]


def test_a_title_keeps_its_folder_and_takes_no_one_elses(tmp_path, calls):
    videos, out = make_titles(tmp_path / "in", "z/x.mp4", "mine.mp4", "index.html.mp4"), tmp_path / "out"
    (out / "mine").mkdir(parents=True)
    (out / "mine/plan.json").write_text("the user's")
    first = {title.source: title.folder for title in ladder.batch(videos, out).titles}
    make_titles(videos, "a/x.mp4", "a/X.mkv", seed=5)
    second = ladder.batch(videos, out)
    folders = {title.source: title.folder for title in second.titles}
    assert not second.failed and second.unchanged == 3 and first.items() <= folders.items()
    assert len({"mine", "index.html", *(folder.lower() for folder in folders.values())}) == 7
    assert (out / "mine/plan.json").read_text() == "the user's"


def test_a_worker_that_cannot_see_the_output_writes_nothing(tmp_path, calls, monkeypatch):
    monkeypatch.setattr(work, "LOCK", "on another machine")
    (title,) = ladder.batch(make_titles(tmp_path / "in", "a.mp4"), tmp_path / "out").failed
    assert "the worker cannot see" in title.error and not (tmp_path / "out/a").exists()


def test_refusals_come_before_any_work(tmp_path, calls):
    videos, out = make_titles(tmp_path / "in", "a.mp4"), tmp_path / "out"
    out.mkdir()
    for given, output, options, cause in [
        (out, out, {}, "no video was found"),
        (tmp_path / "nothing.mp4", out, {}, "no such file"),
        (videos, videos / "a.mp4", {}, "needs a folder here"),
        (videos, out, {"encoder": "x246"}, "unknown encoder"),
        (videos, out, {"audience": "nobody.csv"}, "nobody.csv"),
        (videos, out, {"jobs": 0}, "at least 1"),
        (videos, out, {"scheduler": ""}, "not a scheduler's address"),
    ]:
        with pytest.raises(ladder.InputError, match=cause):
            ladder.batch(given, output, **options)
    with FileLock(out / LOCK), pytest.raises(ladder.LadderError, match="another batch"):
        ladder.batch(videos, out)
    (out / "index.html").write_text("my site")
    with pytest.raises(ladder.InputError, match="not made by ladder"):
        ladder.batch(videos, out)
    assert calls == [] and (out / "index.html").read_text() == "my site"


def test_a_crash_costs_only_its_title(tmp_path, monkeypatch):
    install_trap(tmp_path / "trap", monkeypatch)
    videos = make_titles(tmp_path / "in", "a.mp4", "bug.mp4", "crash.mp4", "z.mp4")
    done = run_ladder("batch", videos, "-o", tmp_path / "out", "--encoder", "trap", "--jobs", 1)
    assert (done.returncode, done.stdout) == (1, "2 planned, 2 failed\n")
    assert "crash.mp4: the worker process crashed twice on this title (killed: out of luck)" in done.stderr
    assert "bug.mp4: unexpected ZeroDivisionError: oops" in done.stderr
    assert rungs_in(tmp_path / "out").keys() == {"a", "z"}


@pytest.mark.parametrize(
    ("send", "number", "status"), [(os.killpg, signal.SIGINT, 130), (os.kill, signal.SIGKILL, -signal.SIGKILL)]
)
def test_a_stopped_batch_leaves_no_process_and_is_taken_up_again(tmp_path, monkeypatch, calls, send, number, status):
    trap, out = install_trap(tmp_path / "trap", monkeypatch), tmp_path / "out"
    words = make_titles(tmp_path / "in", "a.mp4", "hold.mp4"), "-o", out, "--encoder", "trap", "--jobs", 2
    out.mkdir()
    (out / "summary.json").write_text('{\n "batch_format": 1}')
    batch = start_batch(*words)
    try:
        held_process(trap, batch)
        eventually(lambda: (record := out / "a/.ladder-title.json").exists() and '"planned"' in record.read_text())
        workers = psutil.Process(batch.pid).children(recursive=True)
    finally:
        send(batch.pid, number)
    assert "Traceback" not in batch.communicate()[1] and batch.returncode == status
    assert eventually(lambda: all(map(has_ended, workers))) and len(workers) == 2
    assert [path.name for path in out.glob("[!.]*")] == ["a"]
    (trap / "release").touch()
    assert run_ladder("batch", *words).stdout == "2 planned (1 unchanged)\n"
