"""Play every episode that a plan lacks, storing each as it finishes."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from dataclasses import asdict, dataclass, replace
from typing import Any, TypeVar

from rlgauge.evaluation.agents import AgentSource, describe_failure
from rlgauge.evaluation.job import Job, play, play_again
from rlgauge.evaluation.pools import Pool, WorkerLostError
from rlgauge.evaluation.task_env import EpisodeError, Outcome, TaskEnv, derive_seed
from rlgauge.model.diagnostics import Diagnostic, choice, warning
from rlgauge.model.errors import RlgaugeError
from rlgauge.model.options import option
from rlgauge.model.text import counted
from rlgauge.storage.evaluation_folder import Episode, Plan, Test, TestKey, mean_score, sample_of
from rlgauge.storage.evaluation_writer import OtherSettingsError, Writer

T = TypeVar("T")
Progress = Callable[[int, int], None]
_WAKE_SECONDS = 5.0  # to notice workers that join a cluster
_UNPROVEN = warning(
    "agent-unproven",
    "it does not repeat an episode from its seed, so nothing shows that it played the stored ones.",
    "Draw from the seed that `reset` is given.",
)
_EDITED = warning("agent-edited", "its code has changed, but it replayed stored episodes alike.")


@dataclass(frozen=True)
class Match:
    """A test, with the task and the agent that play it.

    Attributes:
        blind_to_actions: Whether the agent neither says nor asks which actions it has.
    """

    test: Test
    task_env: TaskEnv
    agent: AgentSource
    blind_to_actions: bool = False


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """The matches of one evaluation.

    Attributes:
        run: Tells this evaluation from the next, for a worker that outlives it.
    """

    matches: Sequence[Match]
    seed: int
    timeout_seconds: float
    run: str = ""

    def job(self, match: Match, episode: int) -> Job:
        """An episode of a match. Its seed depends on the seed, the task and the number alone."""
        test = match.test
        return Job(
            task_env=match.task_env,
            agent=match.agent,
            episode=episode,
            seed=derive_seed(self.seed, test.task, episode, *["afresh"] * test.afresh),
            place=f"{test}, episode {episode}",
            timeout_seconds=self.timeout_seconds,
            run=self.run,
        )


@dataclass
class _Tally:
    """How far one match has got."""

    match: Match
    done: int
    done_frames: int
    next_episode: int = 0
    running: int = 0

    @property
    def expected(self) -> int:
        """Its episodes in all; under a budget of frames, an estimate."""
        protocol = self.match.test.protocol
        if protocol.episodes or not self.done:
            return protocol.episodes or 1
        frames_each = max(1.0, self.done_frames / self.done)
        return math.ceil((protocol.evaluation_frames or 0) / frames_each)


class Runner:
    """Fills a folder.

    Attributes:
        matches: Those of the schedule and, once it has run, the second tests of best snapshots.
    """

    def __init__(self, schedule: Schedule, writer: Writer, pool: Pool, progress: Progress) -> None:
        self.matches = list(schedule.matches)
        self.diagnostics: list[Diagnostic] = []
        self._schedule = schedule
        self._writer = writer
        self._pool = pool
        self._progress = progress
        self._tallies: list[_Tally] = []
        self._done = self._expected = 0

    def run(self, plan: Plan, *, resume_unproven: bool = True) -> Plan:
        """Finish the plan, and return it with any second tests added.

        Args:
            plan: The tests of the schedule's matches.
            resume_unproven: Whether to go on, with a warning, when the agent cannot be shown to
                be the one that played the stored episodes.
        """
        if self._writer.earlier:
            self._check_agents(self._writer.earlier, resume_unproven)
            stored = sum(map(len, self._writer.finished.values()))
            text = f"Resumed, with {counted(stored, 'episode')} already finished."
            self.diagnostics.append(choice("resumed", text))
        self._writer.write_plan(plan)
        self._fill(self.matches)
        if second := self._best_snapshots():
            self.matches += second
            plan = replace(plan, tests=tuple(match.test for match in self.matches))
            self._writer.write_plan(plan)
            self._fill(second)
        return plan

    def _fill(self, matches: Sequence[Match]) -> None:
        self._tallies = []
        for match in matches:
            stored = self._writer.finished.get(match.test.key, {}).values()
            tally = _Tally(match, len(stored), sum(episode.frames for episode in stored))
            self._tallies.append(tally)
            self._done += tally.done
            self._expected += tally.expected
        self._progress(self._done, max(self._done, self._expected))
        for (tally, number), outcome in self._completed(self._next_episode):
            self._store(tally, number, outcome)

    def _next_episode(self) -> tuple[tuple[_Tally, int], Job, Future[Outcome]] | None:
        for tally in list(self._tallies):
            test = tally.match.test
            stored = self._writer.finished.get(test.key, {})
            while tally.next_episode in stored:
                tally.next_episode += 1
            if test.protocol.episodes:
                complete = tally.next_episode >= test.protocol.episodes
            else:
                complete = sample_of(test, self._writer.finished) is not None
            if complete:
                self._tallies.remove(tally)
            elif (
                test.protocol.episodes
                or not tally.running
                or (tally.done + tally.running < tally.expected)
            ):
                job = self._schedule.job(tally.match, tally.next_episode)
                tally.next_episode += 1
                tally.running += 1
                return (tally, job.episode), job, self._submit(play, job)
        return None

    def _store(self, tally: _Tally, number: int, outcome: Outcome) -> None:
        task, protocol, training_frames, afresh = tally.match.test.key
        self._writer.add(
            Episode(
                task=task,
                protocol=protocol,
                training_frames=training_frames,
                afresh=afresh,
                episode=number,
                **asdict(outcome),
            )
        )
        self._expected -= tally.expected
        tally.running -= 1
        tally.done += 1
        tally.done_frames += outcome.frames
        self._expected += tally.expected
        self._done += 1
        self._progress(self._done, max(self._done, self._expected))

    def _submit(self, function: Callable[..., T], job: Job, *arguments: Any) -> Future[T]:
        try:
            return self._pool.executor.submit(function, job, *arguments)
        except Exception as error:
            raise _lost(job, error) from error

    def _completed(
        self, start_next: Callable[[], tuple[Any, Job, Future[T]] | None]
    ) -> Iterator[tuple[Any, T]]:
        """Keep the pool full, and yield each answer with its label. Failures come last."""
        running: dict[Future[T], tuple[Any, Job]] = {}
        try:
            while True:
                capacity = self._pool.capacity()
                while len(running) < capacity and (started := start_next()):
                    running[started[2]] = started[:2]
                if not running:
                    return
                wait(running, _WAKE_SECONDS, FIRST_COMPLETED)
                done = [future for future in running if future.done()]
                for future in sorted(done, key=_failed):
                    label, job = running.pop(future)
                    yield label, _answer(future, job)
        finally:
            for future in running:
                future.cancel()

    def _check_agents(self, earlier: Plan, resume_unproven: bool) -> None:
        """No hash covers the weights that Python code loads, so replay a stored episode."""
        sources = {test.key: test.source_sha256 for test in earlier.tests}
        checks = []
        for match in self.matches:
            stored = self._writer.finished.get(match.test.key)
            if stored and match.agent.kind in ("module", "object"):
                shortest = min(stored.values(), key=lambda episode: episode.frames)
                checks.append((match, shortest))

        def start_next() -> tuple[Any, Job, Future[list[str]]] | None:
            if not checks:
                return None
            match, episode = checks.pop(0)
            job = self._schedule.job(match, episode.episode)
            return (match.test, episode), job, self._submit(play_again, job, episode.trajectory)

        for (test, episode), replays in self._completed(start_next):
            if len(replays) > 1 and (replays[0] == replays[1] or not resume_unproven):
                difference = f"{test.agent} now plays episode {episode.episode} of {test} otherwise"
                raise OtherSettingsError(difference, self._writer.folder)
            if len(replays) > 1:
                self.diagnostics.append(_UNPROVEN.about(test.agent))
            elif sources.get(test.key) != test.source_sha256:
                self.diagnostics.append(_EDITED.about(test.agent))

    def _best_snapshots(self) -> list[Match]:
        """The best score of a series is partly luck, which a test on other seeds removes."""
        series: dict[tuple[str, str], list[Match]] = {}
        scores: dict[TestKey, float] = {}
        for match in self.matches:
            if match.test.protocol.reported == "best-snapshot":
                series.setdefault(match.test.key[:2], []).append(match)
                scores[match.test.key] = mean_score(
                    sample_of(match.test, self._writer.finished) or ()
                )
        best = (
            max(matches, key=lambda match: scores[match.test.key])
            for matches in series.values()
            if len(matches) > 1
        )
        return [replace(match, test=replace(match.test, afresh=True)) for match in best]


def _failed(future: Future[Any]) -> bool:
    return future.cancelled() or future.exception() is not None


def _answer(future: Future[T], job: Job) -> T:
    try:
        return future.result()
    except RlgaugeError:
        raise
    except (Exception, CancelledError) as error:
        raise _lost(job, error) from error


def _lost(job: Job, error: BaseException) -> EpisodeError:
    if isinstance(error, WorkerLostError) or type(error).__name__ == "KilledWorker":
        cause = str(error) if isinstance(error, WorkerLostError) else "its Dask workers all died"
        remedy = f"The agent may crash, run out of memory, or need more {option('timeout')}."
        return EpisodeError(cause, remedy, job.place)
    cause = f"the workers failed with {describe_failure(error)}"
    return EpisodeError(cause, "Check that they run, with this version of rlgauge.", job.place)
