"""What an exporter plugin provides."""

from abc import ABC, abstractmethod

from ladder.schema import Plan


class Exporter(ABC):
    """Register a subclass under the entry point group `ladder.exporters`."""

    signature: str
    """How every export starts. A file that starts this way is replaced without `--force`."""
    executable: bool = False
    """Whether the file is a program."""
    names_source: bool = False
    """Whether the text holds the source's path, which is then first proved to lead to the planned video."""

    @abstractmethod
    def render(self, plan: Plan) -> str:
        """The whole text. Raise `InputError` for a plan that the format cannot express."""
