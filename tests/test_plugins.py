"""A third party's package, taken from the docs, beside broken ones."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import make_clip, run_ladder

from ladder import InputError, Plan, registry
from ladder.encoder import Encoder

DOCS = Path(__file__).parent.parent / "docs" / "plugins.md"
BROKEN = """[ladder.encoders]
missing = no_such_module:Encoder
crashing = crashing:Encoder
stranger = fractions:Fraction
partial = partial:Partial
"""


def add_broken_package(site):
    (site / "broken-1.dist-info").mkdir(parents=True)
    (site / "broken-1.dist-info/METADATA").write_text("Metadata-Version: 2.1\nName: broken\nVersion: 1\n")
    (site / "broken-1.dist-info/entry_points.txt").write_text(BROKEN)
    (site / "crashing.py").write_text("raise SystemExit('no licence')")
    (site / "partial.py").write_text("from ladder.encoder import *\nclass Partial(Encoder): options = None")


def test_a_separate_package_plans_encodes_and_exports(tmp_path):
    package, site = tmp_path / "package", tmp_path / "site"
    package.mkdir()
    for name, text in re.findall(r"`([\w.]+)`:\n\n```\w+\n(.*?)```", DOCS.read_text("utf-8"), re.DOTALL):
        (package / name).write_text(text)
    offline = "--no-index", "--no-build-isolation", "--no-deps"
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", *offline, "--target", site, package], check=True)
    add_broken_package(site)
    make_clip(tmp_path / "in.mp4", 192, 108, frames=30)

    def run(*words):
        done = run_ladder(*words, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)})
        assert done.returncode == 0, done.stderr
        return done.stdout

    run("plan", "in.mp4", "--encoder", "baseline", "--target", "closeness=90", "-o", "plan.json")
    names = run("export", "plan.json", "--format", "names").split()
    run("encode", "plan.json", "-o", "out", "--hls")
    top = Plan.model_validate_json((tmp_path / "plan.json").read_text()).rungs[-1]
    assert top.scores["closeness"] == pytest.approx(90, abs=3)
    assert (names[0], names[-1]) == ("Rungs:", top.name)
    assert "avc1.42" in (tmp_path / "out" / "master.m3u8").read_text()  # the Baseline profile


@pytest.mark.parametrize(
    ("name", "cause"),
    [("missing", "no_such_module"), ("crashing", "no licence"), ("stranger", "not a"), ("partial", "lacks codec")],
)
def test_a_broken_plugin_is_named_and_stops_no_other(name, cause, tmp_path, monkeypatch):
    add_broken_package(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match=f"the encoder plugin {name} .* is broken: .*{cause}"):
        registry.load("encoder", name, Encoder)
    assert registry.load("encoder", "X265", Encoder).codec == "libx265"
