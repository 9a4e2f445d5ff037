"""Argument lists that make the ffmpeg program encode a plan's rungs. The only user of ffmpeg-python."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import ffmpeg

from ladder.deliver.audio_choice import chosen_tracks, language_code
from ladder.errors import InputError
from ladder.media.encoding import FrameEncoder
from ladder.media.graph import Filter
from ladder.media.source import AudioTrack
from ladder.recipe import Recipe
from ladder.schema import Plan, Rung

from .ffmpeg_zones import zone_filters

LONGEST_ARGUMENT = 128 * 1024 - 1  # Linux starts no program with a longer one


@dataclass(frozen=True)
class Commands:
    """Each list is the arguments of one run of ffmpeg, which writes into the current folder."""

    plan: Plan
    source_path: str
    suffix: str = ".mp4"

    def for_rungs(self, rungs: Sequence[Rung]) -> list[list[str]]:
        """One run for all rungs, after one for all first passes. Rungs are divided only if the command is too long."""
        recipes = {rung.name: self.plan.recipe(rung) for rung in rungs}
        runs = [self._run(first) for first in [_in_pass(1, recipes)] if first]
        runs.append(self._run(recipes | _in_pass(2, recipes)))
        if all(len(word) <= LONGEST_ARGUMENT for run in runs for word in run):
            return runs
        if len(rungs) == 1:
            raise InputError(f"rung {rungs[0].name} has too many shots for a command line; use `ladder encode`")
        return self.for_rungs(rungs[: len(rungs) // 2]) + self.for_rungs(rungs[len(rungs) // 2 :])

    def _run(self, recipes: dict[str, Recipe]) -> list[str]:
        source = self.plan.source
        file = ffmpeg.input(self.source_path, **source.input_arguments())
        # Rungs of one size share its scaling.
        scalings = {repr(recipe.filters()): recipe.filters() for recipe in recipes.values()}
        reference = _branches(file[str(source.stream)], source.filters(), "split", scalings)
        videos: dict[str, Any] = {}
        for key, filters in scalings.items():
            names = [name for name, recipe in recipes.items() if repr(recipe.filters()) == key]
            videos |= _branches(reference[key], filters, "split", names)
        is_first_pass = any(recipe.current_pass and recipe.current_pass.number == 1 for recipe in recipes.values())
        tracks = [] if is_first_pass else chosen_tracks(source, self.plan.config)
        audios = [_branches(file[str(track.index)], source.audio_filters(), "asplit", recipes) for track in tracks]

        outputs = []
        for name, recipe in recipes.items():
            video, options = _filtered(videos[name], zone_filters(recipe)), _video_options(recipe)
            if is_first_pass:
                outputs.append(ffmpeg.output(video, "-", format="null", **options))
                continue
            options |= self._audio_options(tracks) | {"map_metadata": "-1", "map_chapters": "-1"}
            streams = video, *(audio[name] for audio in audios)
            outputs.append(ffmpeg.output(*streams, name + self.suffix, format="mp4", movflags="+faststart", **options))
        words: list[str] = ffmpeg.merge_outputs(*outputs).get_args()
        if not tracks:  # FFmpeg 5 copies rotation and HDR metadata to the outputs of a graph that has just one input
            words[words.index("-filter_complex") + 1] += f";[0:{source.stream}]nullsink"
        # -n: nothing that exists is overwritten.
        return ["-nostdin", "-hide_banner", "-n", *words]

    def _audio_options(self, tracks: Sequence[AudioTrack]) -> dict[str, str]:
        options = {"c:a": "aac", "b:a": f"{self.plan.config.audio_bitrate:g}k"} if tracks else {}
        for index, track in enumerate(tracks):
            options[f"metadata:s:a:{index}"] = f"language={language_code(track.language)}"
        return options


def _in_pass(number: int, recipes: dict[str, Recipe]) -> dict[str, Recipe]:
    return {name: recipe.in_pass(number, f"{name}.stats") for name, recipe in recipes.items() if recipe.two_pass_kbps}


def _video_options(recipe: Recipe) -> dict[str, str]:
    if recipe.settings.encoder_options or recipe.settings.custom_encoder:
        # A name that is no option of the encoder's would be taken as one of the program's own.
        FrameEncoder(replace(recipe, two_pass_kbps=None, current_pass=None))
    options = {"c": recipe.encoder.codec, "fps_mode": "passthrough", **recipe.codec_options()}
    if recipe.encoder.codec_tag:
        options["tag"] = recipe.encoder.codec_tag
    if keyframes := recipe.forced_keyframes():
        # A little early, because some versions round a time to the nearest frame and others up.
        options["force_key_frames"] = ",".join(f"{max(frame - 0.25, 0.0) / recipe.fps:.4f}" for frame in keyframes)
    return {f"{name}:v": value for name, value in options.items()}


def _filtered(stream: Any, filters: Iterable[Filter]) -> Any:
    for name, options in filters:
        stream = stream.filter(name, **options)
    return stream


def _branches(stream: Any, filters: Iterable[Filter], splitter: str, keys: Iterable[str]) -> dict[str, Any]:
    """A copy of the filtered stream for each key."""
    stream, keys = _filtered(stream, filters), list(keys)
    if len(keys) == 1:
        return {keys[0]: stream}
    split = stream.filter_multi_output(splitter)
    return {key: split[index] for index, key in enumerate(keys)}
