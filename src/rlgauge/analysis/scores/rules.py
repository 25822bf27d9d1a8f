"""Reporting rules: how a learning curve becomes one score."""

from dataclasses import dataclass, replace

from rlgauge.model.arguments import one_of
from rlgauge.model.curves import Curve, Floats, Spread
from rlgauge.model.errors import InputError
from rlgauge.model.numbers import parse_count, parse_number
from rlgauge.model.options import option
from rlgauge.model.text import counted, format_count
from rlgauge.stats.snapshots import window_means

RULES = ("final", "last", "best", "best-window")


@dataclass(frozen=True)
class Rule:
    """A reporting rule.

    Attributes:
        last: For `last`, the episodes or evaluations to average.
        window: For `best-window`, its width in the unit of x.
    """

    name: str = "final"
    last: int = 100
    window: float = 0.0

    @property
    def picks_best(self) -> bool:
        """Whether the score chooses the point at which it is taken."""
        return self.name.startswith("best")

    @property
    def description(self) -> str:
        """The rule in words."""
        return {
            "final": "last point",
            "last": f"mean over its last {counted(self.last, 'point')}",
            "best": "best snapshot",
            "best-window": f"best window of {format_count(self.window)}",
        }[self.name]

    def candidates(self, curve: Curve) -> tuple[Floats, Floats]:
        """The points that `best` or `best-window` chooses among; never the untrained policy."""
        trained = slice(1 if curve.x[0] == 0 and curve.x.size > 1 else 0, None)
        x, score = curve.x[trained], curve.score[trained]
        return window_means(x, score, self.window) if self.name == "best-window" else (x, score)

    def score(self, curve: Curve, sign: int = 1) -> tuple[float, Spread | None]:
        """The run's one score, with its spread where that is known. `sign` is -1 for a cost."""
        scores = self.candidates(curve)[1]
        if self.name == "last":
            return float(scores[-self.last :].mean()), None
        point = int((sign * scores).argmax()) if self.picks_best else scores.size - 1
        if not curve.episode_returns or self.name == "best-window":
            return float(scores[point]), curve.spread
        returns, afresh = curve.episode_returns[point + curve.x.size - scores.size]
        # The test that chose the best snapshot flatters it; a fresh one does not.
        returns = afresh if self.picks_best and afresh is not None else returns
        spread = (
            Spread(float(returns.std(ddof=1)), returns.size, "episodes")
            if returns.size > 1
            else None
        )
        return float(returns.mean()), spread


def parse_rule(name: str | None, last: int | str | None, window: float | str | None) -> Rule:
    """Check the options. `last` and `window` each imply their rule."""
    implied = "last" if last is not None else "final" if window is None else "best-window"
    rule = Rule(one_of(name or implied, RULES, "rule", option("rule")))
    for key, value, needs in (("last", last, "last"), ("window", window, "best-window")):
        if value is not None and rule.name != needs:
            cause = f"it belongs to the rule {needs}, not {rule.name}"
            raise InputError(cause, "Drop one.", option(key))
    if rule.name == "best-window":
        rule = replace(rule, window=parse_number(window or 0, option("window")))
        if rule.window <= 0:
            remedy = f"Give a positive one, such as {option('window', '3M')}."
            raise InputError("best-window needs a width", remedy, option("rule"))
    return rule if last is None else replace(rule, last=parse_count(last, option("last"), least=1))
