"""Rewrite the parts of docs/ that come from the code: the commands, the settings and the plan's schema."""

import argparse
import json
from pathlib import Path

from ladder import Config, Plan
from ladder.cli.main import build_parser
from ladder.config.settings import GROUPS

DOCS = Path(__file__).parent.parent / "docs"
MARK = "<!-- scripts/write_reference.py writes the rest of this page. -->\n"


def commands() -> list[str]:
    (verbs,) = (action for action in build_parser()._actions if isinstance(action, argparse._SubParsersAction))
    lines = []
    for name, verb in verbs.choices.items():
        own = [action for action in verb._actions if action.dest not in ("help", *Config.model_fields)]
        words = [_argument(action) for action in own if action.required]
        lines += ["", f"## {name}", "", verb.description, "", f"    ladder {name} {' '.join(words)}", ""]
        lines += ["| Argument | Meaning |", "|---|---|"]
        lines += [_row(f"`{_argument(action)}`", action.help) for action in own if action.help]
        taken = {action.dest for action in verb._actions}
        groups = [group for group in GROUPS if taken >= group.model_fields.keys()]
        if groups:
            which = "every setting" if len(groups) == len(GROUPS) else "the source's settings"
            lines += ["", f"It also takes [{which}](config.md) as flags."]
    return lines


def _argument(action: argparse.Action) -> str:
    value = "" if action.nargs == 0 else action.metavar or "|".join(action.choices or [action.dest.upper()])
    return " ".join([*action.option_strings[:1], f"{value}{'...' * (action.nargs == '+')}"]).strip()


def settings() -> list[str]:
    lines = []
    for group in GROUPS:
        lines += ["", f"## {(group.__doc__ or '').rstrip('.')}", "", "| Setting | Meaning |", "|---|---|"]
        for name, field in group.model_fields.items():
            is_shown = field.default and not field.default_factory
            lines.append(_row(f"`{name}`", f"{field.description}{f' Default: {field.default}.' if is_shown else ''}"))
    return lines


def _row(*cells: str) -> str:
    return "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in cells) + " |"


def pages() -> dict[Path, str]:
    made = {DOCS / "plan.schema.json": json.dumps(Plan.model_json_schema(mode="serialization"), indent=1) + "\n"}
    for name, lines in ("commands.md", commands()), ("config.md", settings()):
        head, _ = (DOCS / name).read_text(encoding="utf-8").split(MARK)
        made[DOCS / name] = head + MARK + "\n".join(lines) + "\n"
    return made


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
