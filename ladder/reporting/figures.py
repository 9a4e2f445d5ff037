"""Numbers as the pages write them."""


def kbps(value: float) -> str:
    return f"{value:,.0f}" if value >= 9.95 else f"{value:.1f}"


def ssim(value: float) -> str:
    return f"{value:.4f}"


def megabytes(value: float) -> str:
    return f"{value / 1000:,.1f}\xa0GB" if value >= 1000 else f"{value:.{1 if value >= 1 else 3}f}\xa0MB"


def clock(seconds: float, decimals: int = 0) -> str:
    """1:02:03, or 2:03 within the first hour."""
    minutes, rest = divmod(round(seconds, decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    start = f"{hours}:{minutes:02}" if hours else str(minutes)
    return f"{start}:{rest:0{3 + decimals if decimals else 2}.{decimals}f}"


def duration(seconds: float) -> str:
    return clock(seconds) if seconds >= 59.95 else f"{seconds:.3g} s"


def percent(share: float) -> str:
    return f"{share:.0%}" if abs(share) >= 0.0095 or not share else f"{share:.1%}"


def saving(share: float) -> str:
    return f"{abs(share):.0%} {'less' if round(share, 2) >= 0 else 'more'}"


def size(width: int, height: int) -> str:
    return f"{width}×{height}"


FILTERS = {function.__name__: function for function in (kbps, ssim, megabytes, clock, duration, percent, saving)}
