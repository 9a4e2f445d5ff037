"""What a worker is asked to do. Light, since the batch and Dask's scheduler handle it too."""

from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from ladder.catalogue.records import Product, TitleRecord, TitleResult
from ladder.catalogue.titles import Title, printable
from ladder.config import Config
from ladder.reporting.pages import REPORT


@dataclass(frozen=True)
class Order:
    """The same for every title of a batch."""

    config: Config
    products: frozenset[Product]
    force: bool
    cache_dir: Path | None
    versions: str
    settings: str
    """A digest of the config, the files that it names, and the versions."""


@dataclass(frozen=True)
class Task:
    title: Title
    folder: Path
    order: Order
    jobs: int = 1

    def finished(self, record: TitleRecord | None) -> TitleResult | None:
        """The result of an earlier run, if it left nothing to do."""
        if not record or (record.stamp, record.settings) != (self.title.stamp, self.order.settings):
            return None
        whole = record.holds(self.folder, self.order.products) and (self.folder / REPORT).is_file()
        return record.result if whole else None


def failure(title: Title, error: str) -> TitleResult:
    return TitleResult(title=title.name, status="failed", source=title.source, error=printable(error))


def versions() -> str:
    return f"ladder {version('ladder-optimizer')} with PyAV {version('av')}"
