"""One episode as a unit of work, and the playing of it wherever it lands."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rlgauge.evaluation.agents import AgentSource, describe_failure, load_agent
from rlgauge.evaluation.task_env import (
    Agent,
    Briefing,
    EpisodeError,
    Outcome,
    Policy,
    TaskEnv,
    Viewer,
    borrowed_globals,
    derive_seed,
)
from rlgauge.evaluation.watchdog import Hung, Watchdog
from rlgauge.model.errors import InputError, RlgaugeError
from rlgauge.model.options import Spelling, option, spelled, spelling

# Emulators, agents and the global generators are shared within a process.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True, kw_only=True)
class Job:
    """Episode `episode` of a task.

    Attributes:
        seed: The episode's own.
        place: The task and episode, for messages.
        run: Tells one call of `evaluate` from the next, for a worker that outlives it.
    """

    task_env: TaskEnv
    agent: AgentSource
    episode: int
    seed: int
    place: str
    timeout_seconds: float
    run: str = ""
    spelling: Spelling = field(default_factory=spelling)


def play(job: Job, viewer: Viewer | None = None) -> Outcome:
    """Play the episode. Whatever goes wrong is reported with its task and number."""
    with spelled(job.spelling):
        return _play(job, viewer)


def _play(job: Job, viewer: Viewer | None) -> Outcome:
    watchdog = Watchdog(job.timeout_seconds)
    try:
        with _ONE_AT_A_TIME:
            agent = _Guarded(load_agent(job.agent, job.run), watchdog)
            with borrowed_globals(derive_seed(job.seed, "global")):
                outcome = watchdog.run(
                    lambda: job.task_env.play(agent, job.episode, job.seed, viewer)
                )
    except Hung:
        cause = f"the agent hung: it gave no answer for {job.timeout_seconds:g} seconds"
        raise EpisodeError(cause, f"Mend it, or raise {option('timeout')}.", job.place) from None
    except RlgaugeError as error:
        kind = InputError if isinstance(error, InputError) else EpisodeError
        place = ", ".join(filter(None, (job.place, error.where)))
        raise kind(error.cause, error.remedy, place) from error.__cause__
    except Exception as error:
        cause = f"the simulator raised {describe_failure(error)}"
        raise EpisodeError(cause, "", job.place) from error
    if not np.isfinite(outcome.score):
        raise EpisodeError(f"the score is {outcome.score}", "Check the rewards.", job.place)
    return outcome


def play_again(job: Job, trajectory: str) -> list[str]:
    """Replay a stored episode; if it goes otherwise, once more, to see if it ever repeats."""
    first = play(job).trajectory
    return [first] if first == trajectory else [first, play(job).trajectory]


class _Guarded(Agent):
    """An agent whose every call is timed, and whose exceptions are blamed on it."""

    def __init__(self, agent: Agent, watchdog: Watchdog) -> None:
        self.needs = agent.needs
        self._agent = agent
        self._watchdog = watchdog

    def _guard(self, function: Callable[..., Any]) -> Callable[..., Any]:
        watchdog = self._watchdog

        def guarded(*arguments: Any) -> Any:
            watchdog.ticks_waited = 0
            try:
                return function(*arguments)
            except RlgaugeError:
                raise
            except (Exception, SystemExit) as error:
                shape = getattr(arguments[0], "shape", None)
                given = "" if shape is None else f" Its batch had the shape {(1, *shape)}."
                cause = f"the agent raised {describe_failure(error)}"
                raise EpisodeError(cause, given.strip()) from error
            finally:
                watchdog.ticks_waited = None
                if watchdog.expired:
                    raise Hung  # an abandoned thread must never touch the simulator again

        return guarded

    def begin(self, briefing: Briefing) -> Policy:
        return self._guard(self._guard(self._agent.begin)(briefing))
