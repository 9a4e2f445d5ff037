"""What is expected of a title before it is probed. `scripts/fit_prior.py` learns it from exhaustive grids."""

from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Self

from pydantic import ValidationError

from ladder.config.values import Record
from ladder.errors import InputError

Table = tuple[tuple[float, ...], ...]
LARGEST_FILE = 2**20


class ScanSettings(Record):
    codec: str
    warm_up_frames: int
    options: dict[str, str]
    mid_title_options: dict[str, str]


class Expectation(Record):
    """For the logarithm of a real encode's figure over the scan's."""

    weights: Table
    """Of each stretch feature times each cell feature. They give the mean."""
    variances: Table
    """Of each stretch term times each cell term. They give the covariance."""


class Prior(Record):
    encoder: str
    preset: str
    """What it was fitted for. With anything else it is only a first guess."""
    scan: ScanSettings
    feature_centres: tuple[float, ...]
    feature_scales: tuple[float, ...]
    rate: Expectation
    loss: Expectation

    @classmethod
    def load(cls, path: str | None = None, encoder: str = "") -> Self:
        """From a file, or else the built-in one for this encoder, or else the general one."""
        own = files("ladder_configs") / f"prior-{encoder}.json"
        built_in = own if own.is_file() else files("ladder_configs") / "prior.json"
        usual = cls.model_validate_json(built_in.read_bytes())
        if not path:
            return usual
        try:
            with Path(path).open("rb") as file, suppress(ValidationError):
                prior = cls.model_validate_json(file.read(LARGEST_FILE))
                if prior._shapes() == usual._shapes():
                    return prior
        except OSError as error:
            raise InputError(f"prior: {path}: {error.strerror}") from error
        raise InputError(f"prior: {path} was not written by this version's fit_prior.py")

    def _shapes(self) -> list[list[int]]:
        features = self.feature_centres, self.feature_scales
        tables = features, self.rate.weights, self.rate.variances, self.loss.weights, self.loss.variances
        return [list(map(len, table)) for table in tables]
