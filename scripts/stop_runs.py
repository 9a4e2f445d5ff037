"""Stops `ladder plan` and `ladder encode` at random moments, and checks what they leave and what the next run gives."""

import argparse
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import cycle, islice, product
from pathlib import Path

SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGKILL
VERBS = {"plan": ["-o", "out/plan.json"], "encode": ["-o", "out", "--hls", "--dash"]}
SAY_IT_IS_WHOLE = {"plan.json", "delivered.json", "master.m3u8", "manifest.mpd"}
PATIENCE_S = 2


def start(verb: str, video: Path, folder: str) -> "subprocess.Popen[str]":
    argv = [sys.executable, "-m", "ladder", verb, str(video), *VERBS[verb], "--cache-dir", "cache"]
    return subprocess.Popen(
        argv, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, start_new_session=True
    )


def running_at_a_random_moment(
    verb: str, video: Path, folder: str, seconds: float, moments: random.Random
) -> "tuple[subprocess.Popen[str], float]":
    """A run that ends before its moment does not count."""
    while True:
        run, moment = start(verb, video, folder), moments.uniform(0, seconds)
        try:
            run.communicate(timeout=moment)
        except subprocess.TimeoutExpired:
            return run, moment
        seconds = moment
        for made in Path(folder).iterdir():
            shutil.rmtree(made)


def outputs(folder: str) -> dict[str, object]:
    """Each visible file's content, but for the counts of work done, which a warm cache lowers."""
    found: dict[str, object] = {}
    for path in Path(folder, "out").rglob("*"):
        name = path.relative_to(Path(folder, "out")).as_posix()
        if path.is_file() and not name.startswith("."):
            is_plan, is_page = path.suffix == ".json", path.suffix == ".html"
            content = path.read_bytes()
            found[name] = json.loads(content) | {"stats": None} if is_plan else content[-20:] if is_page else content
    return found


def faults(
    run: "subprocess.Popen[str]", sent: signal.Signals, errors: str, left: dict[str, object], right: dict[str, object]
) -> Iterator[str]:
    # `python -m` ends by SIGINT, which a shell shows as 130, if the interrupt passed through a library's exec().
    if run.returncode not in (0, 130, -sent, -signal.SIGINT):
        yield f"exit status {run.returncode}"
    if "Traceback" in errors:
        yield f"a traceback:\n{errors}"
    try:
        os.killpg(run.pid, 0)
        yield "a stray process"
    except ProcessLookupError:
        pass
    if wrong := [name for name in left if left[name] != right.get(name)]:
        yield f"false output: {wrong}"
    if (left.keys() & SAY_IT_IS_WHOLE and right.keys() - left.keys() - SAY_IT_IS_WHOLE) or (
        run.returncode == 0 and left != right
    ):
        yield "unfinished output that looks whole"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=lambda name: Path(name).resolve())
    parser.add_argument("--runs", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    moments, undisturbed, failed, slowest = random.Random(args.seed), {}, 0, 0.0
    for verb in VERBS:
        with tempfile.TemporaryDirectory() as folder:
            began, run = time.monotonic(), start(verb, args.video, folder)
            errors = run.communicate()[1]
            if run.returncode:
                sys.exit(errors)
            undisturbed[verb] = outputs(folder), time.monotonic() - began

    for verb, sent in islice(cycle(product(VERBS, SIGNALS)), args.runs):
        right, seconds = undisturbed[verb]
        with tempfile.TemporaryDirectory() as folder:
            run, moment = running_at_a_random_moment(verb, args.video, folder, seconds, moments)
            began = time.monotonic()
            run.send_signal(sent)
            errors = run.communicate()[1]
            slowest = max(slowest, waited := time.monotonic() - began)
            found = list(faults(run, sent, errors, outputs(folder), right))
            found += ["slow to stop"] if waited > PATIENCE_S else []
            again = start(verb, args.video, folder)
            errors = again.communicate()[1]
            found += [f"the next run differs: {errors}"] if again.returncode or outputs(folder) != right else []
        failed += bool(found)
        outcome = "; ".join(found) or "ok"
        print(f"{verb:6} {sent.name:7} at {moment:5.2f} s: status {run.returncode:3} after {waited:.2f} s, {outcome}")
    print(f"{args.runs} runs, {failed} with faults; the slowest stopped in {slowest:.2f} s")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
