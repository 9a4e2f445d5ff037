"""Which of a source's audio tracks are delivered."""

from collections.abc import Iterable, Sequence

import langcodes

from ladder.config.delivery import DeliveryOptions
from ladder.errors import InputError
from ladder.media.source import AudioTrack, Source


def chosen_tracks(source: Source, options: DeliveryOptions) -> list[AudioTrack]:
    """The tracks that the `audio` setting names. The first is the one that players start with."""
    usable = sorted((track for track in source.audio if track.decodable), key=lambda track: not track.default)
    match options.audio:
        case None | ("auto",):
            return usable[:1]
        case ("all",):
            return usable
        case ("none",):
            return []
        case choices:
            return list(dict.fromkeys(_named(choice, usable, source) for choice in choices))


def audio_notes(source: Source, chosen: Sequence[AudioTrack]) -> list[str]:
    """What the user should know if some tracks are left out."""
    left_out = [track for track in source.audio if track not in chosen]
    if not left_out:
        return []
    return [f"audio delivered: {_listed(chosen) or 'none'}; left out: {_listed(left_out)}; choose with --audio"]


def language_tag(name: str | None) -> str:
    """As manifests want it: BCP 47, such as fr for fre."""
    return langcodes.standardize_tag(name) if name and langcodes.tag_is_valid(name) else "und"


def language_code(name: str | None) -> str:
    """As MP4 wants it: the three letters of ISO 639-2."""
    try:
        return langcodes.Language.get(language_tag(name)).to_alpha3()
    except LookupError:
        return "und"


def _named(choice: str, usable: Sequence[AudioTrack], source: Source) -> AudioTrack:
    found = [track for track in usable if str(track.index) == choice]
    for spelling in (language_tag, language_code):  # pt-BR finds its own track first, and then any Portuguese
        found += [track for track in usable if spelling(track.language) == spelling(choice) != "und"]
    if not found:
        tracks = _listed(source.audio) or "no audio"
        raise InputError(f"audio: {source.name} has no track {choice!r} that can be decoded; it has {tracks}")
    return found[0]


def _listed(tracks: Iterable[AudioTrack]) -> str:
    return ", ".join(
        f"stream {track.index} ({track.language or track.codec}{'' if track.decodable else ', no decoder'})"
        for track in tracks
    )
