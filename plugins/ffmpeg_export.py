"""A plan as ffmpeg commands: in a shell script, or as JSON for a program to run."""

import json
import shlex
from importlib.resources import files

import jinja2

from ladder.exporter import Exporter
from ladder.schema import Plan, Rung

from .ffmpeg_commands import Commands

SOURCE = "\0"  # stands for the shell's variable, since no real argument can hold it
STARTS_A_LINE = ("-filter_complex", "-map")


class ShellScript(Exporter):
    signature = "#!/bin/sh\n# Written by `ladder export`."
    executable = names_source = True

    def render(self, plan: Plan) -> str:
        templates = jinja2.Environment(trim_blocks=True, keep_trailing_newline=True, undefined=jinja2.StrictUndefined)
        templates.filters["quoted"] = shlex.quote
        return templates.from_string((files(__package__) / "templates/encode.sh.jinja").read_text("utf-8")).render(
            signature=self.signature,
            source=plan.source,
            frames={rung.name: _frames(plan, rung) for rung in plan.rungs},
            environment=_environment(plan),
            commands=map(_shell_words, Commands(plan, SOURCE, ".partial").for_rungs(plan.rungs)),
        )


class ArgumentLists(Exporter):
    signature = '{\n "ladder_export": 1,'
    names_source = True

    def render(self, plan: Plan) -> str:
        def commands(*rungs: Rung) -> list[list[str]]:
            return [["ffmpeg", *words] for words in Commands(plan, plan.source.path).for_rungs(rungs)]

        rungs = [
            {"name": rung.name, "file": f"{rung.name}.mp4", "frames": _frames(plan, rung), "commands": commands(rung)}
            for rung in plan.rungs
        ]
        document = {
            "ladder_export": 1,
            "source": {"path": plan.source.path, "sha256": plan.source.sha256},
            "environment": _environment(plan),
            "commands": commands(*plan.rungs),
            "rungs": rungs,
        }
        return json.dumps(document, indent=1) + "\n"


def _frames(plan: Plan, rung: Rung) -> int:
    return plan.recipe(rung).encoded_index(plan.source.frames)


def _environment(plan: Plan) -> dict[str, str]:
    return {name: value for rung in plan.rungs for name, value in plan.recipe(rung).encoder.environment.items()}


def _shell_words(words: list[str]) -> str:
    """Quoted, with a line for the input, the filters and each output."""
    text = ""
    for index, word in enumerate(words):
        starts_line = word in STARTS_A_LINE and words[index - 2] != "-map"
        text += (" \\\n  " if starts_line else " ") + ('"$source"' if word == SOURCE else shlex.quote(word))
    return text.lstrip()
