"""A plan beside the fixed ladder, in two lines."""

from typing import TYPE_CHECKING

from ladder.cli.output import printable

if TYPE_CHECKING:
    from ladder.select.comparison import Comparison, Service


def print_comparison(comparison: "Comparison") -> None:
    equal, name = comparison.fixed_at_equal_quality, comparison.fixed_name
    audience = comparison.audience + (", illustrative" if comparison.illustrative else "")
    traffic = _saving(comparison.traffic_saved) + _mark(equal, "traffic_kbps")
    storage = _saving(comparison.storage_saved) + _mark(equal, "storage_mb")
    footnote = " (* extrapolated)" if equal.extrapolated or comparison.fixed.extrapolated else ""
    print(printable(f"Audience ({audience}): {_figures(comparison.ladder)}; {name}: {_figures(comparison.fixed)}"))
    print(printable(f"At equal quality: traffic {traffic} and storage {storage} than {name}{footnote}"))


def _figures(service: "Service") -> str:
    stalls = f" ({service.stalled:.1%} of viewers stall)" if service.stalled else ""
    storage = f"{service.storage_mb:,.{1 if service.storage_mb >= 1 else 3}f} MB"
    return f"SSIM {service.ssim:.4f}{_mark(service, 'ssim')}{stalls}, {service.traffic_kbps:.0f} kbit/s, {storage}"


def _saving(share: float) -> str:
    return f"{abs(share):.0%} {'less' if share >= 0 else 'more'}"


def _mark(service: "Service", figure: str) -> str:
    return "*" * (figure in service.extrapolated)
