"""The rounds of a search: which ladder each one settles, and what it may spend."""

from typing import NamedTuple

from ladder.config import Config
from ladder.config.limits import Limits
from ladder.search.design import TopRule
from ladder.search.title import Title


class Round(NamedTuple):
    price: float
    """As a multiple of the effort's. See `design.Purse`."""
    budget: float
    """For all probes so far, as a multiple of the effort's."""
    top: TopRule = "may"
    is_extra: bool = False
    """If set, the budget is for the whole search, as a multiple of what the default ladder cost."""


class Effort(NamedTuple):
    price: float
    most_encodes: float
    """What the probes for the default ladder may cost, in encodes of the title."""
    rounds: tuple[Round, ...]


# The first rounds know only roughly where the rungs are, so they spend little.
EFFORTS = {
    "fast": Effort(160.0, 0.1, (Round(25, 0.1), Round(2.5, 0.5), Round(1, 1), Round(1, 1))),
    "balanced": Effort(27.0, 1.5, (Round(25, 0.06), Round(2.5, 0.4, "must"), Round(1, 1), Round(1, 1))),
}
FOR_LIMITS = Round(3, 1.1), Round(3, 1.2)
FOR_METRICS = tuple(Round(0.5, budget, is_extra=True) for budget in (1.3, 1.8, 2.35))  # some is always left over
FOR_SHOTS = tuple(Round(1 / 8, budget, is_extra=True) for budget in (1.4, 1.8))  # each GOP's own figures now matter


def rounds(title: Title) -> list[tuple[Config, Round]]:
    """With prices of their own, and budgets in encodes unless `is_extra`.

    The default ladder is settled first, whatever the limits, so that planning with others reuses its probes.
    """
    config, effort = title.config, EFFORTS[title.config.effort]
    limits = Limits(sizes=config.sizes, max_size=config.max_size, max_fps=config.max_fps)
    usual = config.model_copy(update={**dict(limits), "per_shot": False})
    steps = [(usual, this) for this in effort.rounds]
    if title.metrics:
        top: TopRule = "may" if config.metric in title.metrics else "only"
        steps += [(config, this._replace(top=top)) for this in FOR_METRICS]
    else:
        steps += [(usual, this) for this in FOR_SHOTS if config.per_shot]
        if any(getattr(config, name) != value for name, value in limits):
            steps += [(config, this) for this in FOR_LIMITS]
    return [(settings, _scaled(this, effort)) for settings, this in steps]


def _scaled(this: Round, effort: Effort) -> Round:
    budget = this.budget * (1 if this.is_extra else effort.most_encodes)
    return this._replace(price=this.price * effort.price, budget=budget)
