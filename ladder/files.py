"""Writing files so that none looks finished before it is, and none of the user's is lost."""

import hashlib
import os
import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ladder.errors import InputError, LadderError

StrPath = str | os.PathLike[str]


@contextmanager
def written_aside(path: Path) -> Iterator[Path]:
    """A hidden name beside `path`, which is renamed to `path` only if the block ends well."""
    aside = path.with_name(f".ladder-{secrets.token_hex(6)}.partial")
    try:
        yield aside
        aside.replace(path)
    finally:
        aside.unlink(missing_ok=True)


def check_output(path: Path, inputs: Iterable[StrPath], is_ours: Callable[[Path], bool], force: bool) -> None:
    """Refuse an output that is an input, or that would replace a file which ladder did not make."""
    if not path.exists():
        return
    if any(Path(source).exists() and path.samefile(source) for source in inputs):
        raise InputError(f"{path}: the output is also an input; choose another name")
    if path.is_dir():
        raise InputError(f"{path}: the output is a folder; name a file")
    if path.is_file() and not force and not is_ours(path):
        raise InputError(f"{path}: this file was not made by ladder; choose another name or pass --force")


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def starts_with(path: Path, signature: str) -> bool:
    expected = signature.encode()
    with path.open("rb") as file:
        return bool(expected) and file.read(len(expected)) == expected


def write_text(path: Path, text: str, executable: bool = False) -> None:
    """Write a whole file or nothing."""
    try:
        if path.exists() and not path.is_file():  # a device or a pipe must not be renamed over
            path.write_text(text, encoding="utf-8")
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        with written_aside(path.resolve()) as aside:
            aside.write_text(text, encoding="utf-8", newline="")
            if executable:
                aside.chmod(aside.stat().st_mode | 0o111)
    except OSError as error:
        raise LadderError(f"{path}: cannot write: {error.strerror}") from error
