"""The logs of a distributed agent's actors are one run, whose samples none of them may count."""

import re
from collections.abc import Sequence
from dataclasses import replace

from rlgauge.model.groups import grouped
from rlgauge.model.options import option
from rlgauge.readers.log import Log, join_logs
from rlgauge.readers.options import Settings
from rlgauge.readers.refusals import ActorError
from rlgauge.readers.trace import Failure, Parts, Trace

_ACTOR = re.compile(r"[-_ ]?(?<![a-z])(actor|worker)[-_ ]?\d+(?![^\W_])", re.IGNORECASE)


def _team(place: Parts) -> Parts:
    return tuple(filter(None, (_ACTOR.sub("", name) for name in place)))


def join_actors(
    items: Sequence[Log | Trace], settings: Settings, failures: list[Failure]
) -> list[Log | Trace]:
    """Each agent's actors as one log, once the user has said what their step is worth."""
    logs = [i for i in items if isinstance(i, Log) and i.step and _team(i.place) != i.place]
    gone: set[Log | Trace] = set()
    joined = []
    for place, team in grouped(() if settings.pattern else logs, lambda i: _team(i.place)).items():
        if len({log.place for log in team}) < 2:
            continue
        gone.update(team)
        if settings.x_multiplier:
            whole = join_logs([replace(log, is_interleaved=True) for log in team])
            joined.append(replace(whole, place=place))
            continue
        cause = "is the log of one actor among several, and may count only that actor's steps"
        remedy = (
            f"Read this agent alone, with the number of its actors as {option('x_multiplier')},"
            " or 1 if they share one count."
        )
        failures += [(log, ActorError(cause, remedy, log.source)) for log in team]
    return [item for item in items if item not in gone] + joined
