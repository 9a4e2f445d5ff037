"""Whether any encode kept the geometry of its source."""

from ladder.caching import Cache
from ladder.config import Config, load_config
from ladder.files import StrPath
from ladder.geometry import LEAST_VISIBLE, Described, Geometry
from ladder.pairing import equally_long, inspect_both, judge_pairs, paired_frames
from ladder.progress import Progress, silent
from ladder.workers import Workers

FRAMES = 8


class Check(Geometry):
    """The verdict, and what it rests on."""

    source_size: str
    """As shown: upright, with square pixels."""
    encode_size: str
    times_s: tuple[float, ...]
    """The moments of the encode that were compared."""
    notes: tuple[str, ...] = ()


def check(
    video: StrPath,
    encode: StrPath,
    config: Config | StrPath | None = None,
    *,
    cache_dir: StrPath | None = None,
    jobs: int | None = None,
    progress: Progress = silent,
    **settings: object,
) -> Check:
    """Compare a few frames of `encode` with `video`, both as a player shows them. Settings apply to `video` alone."""
    source, encoded = inspect_both(video, encode, load_config(config, **settings), Cache(cache_dir))
    notes = []
    with Workers(jobs) as workers:
        pairs = paired_frames(source, encoded, FRAMES, workers, progress)
        verdict = judge_pairs(pairs)
        if not equally_long(source, encoded):
            match = "they start together" if verdict.ok else "if it was trimmed, give --start and --end"
            if not verdict.ok:
                from_end = paired_frames(source, encoded, FRAMES, workers, progress, ends_together=True)
                if (second := judge_pairs(from_end)).ok:
                    pairs, verdict, match = from_end, second, "they end together"
            notes.append(
                f"the encode lasts {encoded.duration_s:.2f} s and the source {source.duration_s:.2f} s; {match}"
            )
    if Described.of([pair.reference.descriptor for pair in pairs]).contrast < LEAST_VISIBLE:
        notes.append("these frames of the source are blank, so only their shape could be checked")
    return Check(
        **verdict.model_dump(),
        source_size=str(source.size),
        encode_size=str(encoded.size),
        times_s=tuple(round(float(pair.encoded.number / encoded.fps), 3) for pair in pairs),
        notes=tuple(notes),
    )
