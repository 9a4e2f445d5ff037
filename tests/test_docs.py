import json
import re
import runpy
from pathlib import Path

import jsonschema
import pytest
from support import make_clip

import ladder

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_reference_pages_are_current():
    for path, text in runpy.run_path(str(ROOT / "scripts/write_reference.py"))["pages"]().items():
        assert path.read_text(encoding="utf-8") == text, f"run scripts/write_reference.py to rewrite {path.name}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_python_example_runs_and_its_plans_fit_the_schema(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make_clip("film.mp4", 160, 90, frames=30)
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(encoding="utf-8"), re.S)
    exec(example, {})
    for path in Path("plan.json"), Path("out/delivered.json"):
        jsonschema.validate(json.loads(path.read_text()), json.loads((ROOT / "docs/plan.schema.json").read_text()))
        assert ladder.Plan.load(path).source.frames == 30
