"""Adapt the built-in prior to another encoder or preset, from about ten probes of each clip and no grid.

    python scripts/adapt_prior.py CLIP... --encoder NAME [--preset P] -o prior.json [--leave-out DIR]

Ten clips or more, of unlike kinds, are needed. Plans with the result, as `--prior prior.json`, need fewer probes.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from fit_prior import Clip, fit_expectation
from prior_samples import Samples

from ladder.caching import Cache
from ladder.config import Config
from ladder.encoder import find_encoder
from ladder.media.inspection import inspect
from ladder.search.features import LOSS_FLOOR
from ladder.search.model import UNFAMILIAR, variance_table
from ladder.search.prior import Expectation, Prior
from ladder.search.probe import Probe, Prober
from ladder.search.spool import Spool
from ladder.search.title import Title, read_title
from ladder.search.work import Work
from ladder.workers import Workers

ROUNDS = 6  # few, because so few probes cannot settle every variance
FEATURE_SPREADS = {"rate": 0.12, "loss": 0.04}  # encoders differ more in what content costs them than in what it loses


def sparse_probes(title: Title, random: np.random.Generator) -> list[Probe]:
    """Of two GOPs. Most are small or short, and some heads have their whole GOP beside them."""
    ranges = title.pool.stretches(title.scan.gops)
    is_ordinary = title.stretches(ranges, probed=True).is_ordinary()
    gops = [gop for gop, ordinary in zip(ranges, is_ordinary, strict=True) if ordinary and title.pool.head(gop)]
    sizes, probes = list(title.frame_steps), []
    for turn, place in enumerate(random.permutation(len(gops))[:2]):
        middle = sizes[(len(sizes) - 1) // 2 + turn]
        with_whole = [True, False, turn == 0, turn == 0 and random.random() < 0.4]
        for size, has_whole, most in zip(
            (sizes[0], sizes[0], middle, sizes[-1]), with_whole, (40, 40, 38, 34), strict=True
        ):
            crf = float(np.clip(round(title.encoder.own_crf(random.uniform(19, most))), *title.encoder.crf_limits))
            probes.append(Probe(size, crf, gops[place][: title.pool.head_frames]))
            probes += [Probe(size, crf, gops[place])] if has_whole else []
    return list(dict.fromkeys(probes))


def collect(clip: Path, config: Config, base: Prior, cache: Cache) -> Samples:
    source, work = inspect(clip, config, cache), Work(cache, Workers())
    with Spool(source, cache.folder) as spool, work.workers:
        title = read_title(source, config, find_encoder(config.encoder, config), base.scan, spool, work)
        probes = sparse_probes(title, np.random.default_rng(source.frames))
        outcomes = Prober(title, spool, work).run(probes, "probing")
    stretches = title.stretches([probe.frames for probe in probes], probed=True)
    rate, loss = np.array([(outcome.bytes_per_frame, outcome.coding_loss + LOSS_FLOOR) for outcome in outcomes]).T
    cells = title.cells([(probe.size, probe.crf) for probe in probes])
    return Samples(stretches, cells, np.log(rate / stretches.scan_bytes), np.log(loss / stretches.scan_loss))


def adapted(samples: Sequence[Samples], base: Prior, config: Config) -> Prior:
    """What the base's mean leaves unexplained is fitted, and added to it."""
    clips = [Clip(each, base.feature_centres, base.feature_scales) for each in samples]
    preset = config.preset or find_encoder(config.encoder, config).default_preset
    update: dict[str, object] = {"encoder": config.encoder, "preset": preset}
    for name in ("rate", "loss"):
        weights, variances = np.array(getattr(base, name).weights), np.array(getattr(base, name).variances)
        left = [getattr(each, name) - clip.basis @ weights.ravel() for each, clip in zip(samples, clips, strict=True)]
        fitted = fit_expectation(clips, left, variances + variance_table(UNFAMILIAR) / 5, ROUNDS, FEATURE_SPREADS[name])
        update[name] = Expectation(
            weights=(weights + fitted.weights).round(5).tolist(),
            variances=np.maximum(fitted.variances, variances / 2).round(7).tolist(),
        )
    return base.model_copy(update=update)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clips", nargs="+", type=Path, metavar="CLIP")
    parser.add_argument("--encoder", required=True)
    parser.add_argument("--preset")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--leave-out", type=Path, metavar="DIR", help="also write DIR/NAME.json, adapted without NAME")
    parser.add_argument("--cache-dir")
    args = parser.parse_args()
    base, config = Prior.load(), Config(encoder=args.encoder, preset=args.preset)
    samples = [collect(clip, config, base, Cache(args.cache_dir)) for clip in args.clips]
    args.output.write_text(adapted(samples, base, config).model_dump_json() + "\n")
    for index, clip in enumerate(args.clips if args.leave_out else ()):
        args.leave_out.mkdir(parents=True, exist_ok=True)
        fold = adapted([*samples[:index], *samples[index + 1 :]], base, config)
        (args.leave_out / f"{clip.stem}.json").write_text(fold.model_dump_json() + "\n")


if __name__ == "__main__":
    main()
