"""Episodes as a unit of work, and the playing of them wherever they land."""

import math
import threading
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from rlgauge.evaluation.agents import AgentSource, describe_failure, load_agent
from rlgauge.evaluation.task_env import (
    Agent,
    Briefing,
    EpisodeError,
    Outcome,
    Playing,
    TaskEnv,
    Turn,
    Viewer,
    borrowed_globals,
    derive_seed,
)
from rlgauge.evaluation.watchdog import Hung, Watchdog
from rlgauge.model.errors import InputError, RlgaugeError
from rlgauge.model.options import Spelling, option, spelled, spelling
from rlgauge.model.text import listing

Report = Callable[[int, Outcome], None]
"""Takes an episode's number and outcome as soon as it has finished."""

# Emulators, agents and the global generators are shared within a process.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True, kw_only=True)
class Job:
    """Some episodes of one task.

    Attributes:
        seeds: Each episode's own, by its number.
        test: What is played, for messages.
        batch: How many episodes are under way at once, and share each call of the agent.
        run: Tells one call of `evaluate` from the next, for a worker that outlives it.
    """

    task_env: TaskEnv
    agent: AgentSource
    seeds: Mapping[int, int]
    test: str
    timeout_seconds: float
    batch: int = 1
    run: str = ""
    spelling: Spelling = field(default_factory=spelling)

    def place(self, episodes: Sequence[int] = ()) -> str:
        """The test and these episodes, or all of them."""
        numbers = episodes or list(self.seeds)
        return f"{self.test}, episode{'s' * (len(numbers) > 1)} {listing(numbers, most=3)}"


def play(
    job: Job, report: Report | None = None, viewer: Viewer | None = None
) -> dict[int, Outcome]:
    """Play the episodes. Whatever goes wrong is reported with their task and numbers."""
    watchdog = Watchdog(job.timeout_seconds)
    blamed: list[int] = []
    with spelled(job.spelling):
        try:
            with _ONE_AT_A_TIME:
                agent = _Guarded(load_agent(job.agent, job.run), watchdog)
                with borrowed_globals(derive_seed(next(iter(job.seeds.values())), "global")):
                    return watchdog.run(lambda: _play(job, agent, blamed, report, viewer))
        except Hung:
            cause = f"the agent hung: it gave no answer for {job.timeout_seconds:g} seconds"
            remedy = f"Mend it, or raise {option('timeout')}."
            raise EpisodeError(cause, remedy, job.place(blamed)) from None
        except RlgaugeError as error:
            kind = InputError if isinstance(error, InputError) else EpisodeError
            place = ", ".join(filter(None, (job.place(blamed), error.where)))
            raise kind(error.cause, error.remedy, place) from error.__cause__
        except Exception as error:
            cause = f"the simulator raised {describe_failure(error)}"
            raise EpisodeError(cause, "", job.place(blamed)) from error


def _play(
    job: Job, agent: Agent, blamed: list[int], report: Report | None, viewer: Viewer | None
) -> dict[int, Outcome]:
    """Keep `batch` episodes under way, and `blamed` at the numbers of those being worked on."""
    waiting = deque(job.seeds.items())
    playing: dict[int, Playing] = {}
    turns: dict[int, Turn] = {}
    outcomes: dict[int, Outcome] = {}

    def advance(number: int, action: Any) -> None:
        blamed[:] = (number,)
        try:
            turns[number] = playing[number].send(action)
            return
        except StopIteration as end:
            outcome = outcomes[number] = end.value
        del playing[number]
        turns.pop(number, None)
        if not math.isfinite(outcome.score):
            raise EpisodeError(f"the score is {outcome.score}", "Check the rewards.")
        if report:
            report(number, outcome)

    try:
        while turns or waiting:
            if waiting and len(turns) < job.batch:
                number, seed = waiting.popleft()
                playing[number] = job.task_env.play(agent, number, seed, viewer)
                advance(number, None)
            else:
                blamed[:] = numbers = list(turns)
                for number, action in zip(numbers, agent.act(list(turns.values())), strict=False):
                    advance(number, action)
    finally:
        for unfinished in playing.values():
            unfinished.close()
    return outcomes


class _Guarded(Agent):
    """An agent whose every call is timed, and whose exceptions are blamed on it."""

    def __init__(self, agent: Agent, watchdog: Watchdog) -> None:
        self.needs = agent.needs
        self._agent = agent
        self._watchdog = watchdog

    def begin(self, briefing: Briefing) -> Any:
        return self._call(self._agent.begin, briefing)

    def act(self, turns: Sequence[Turn]) -> Any:
        return self._call(self._agent.act, turns)

    def _call(self, function: Callable[[Any], Any], argument: Any) -> Any:
        watchdog = self._watchdog
        watchdog.ticks_waited = 0
        try:
            return function(argument)
        except RlgaugeError:
            raise
        except (Exception, SystemExit) as error:
            shape = getattr(argument[0][1], "shape", None) if isinstance(argument, list) else None
            given = "" if shape is None else f"Its batch had the shape {(len(argument), *shape)}."
            raise EpisodeError(f"the agent raised {describe_failure(error)}", given) from error
        finally:
            watchdog.ticks_waited = None
            if watchdog.expired:
                raise Hung  # an abandoned thread must never touch the simulator again
