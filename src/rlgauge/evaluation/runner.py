"""Play every episode that a plan lacks, storing each as it finishes."""

import math
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any, TypeVar

from rlgauge.evaluation.agents import AgentSource, describe_failure
from rlgauge.evaluation.job import Job, Report
from rlgauge.evaluation.pools import Outcomes, Pool, WorkerLostError
from rlgauge.evaluation.task_env import EpisodeError, Outcome, TaskEnv, derive_seed
from rlgauge.model.diagnostics import Diagnostic, choice, warning
from rlgauge.model.errors import RlgaugeError
from rlgauge.model.options import option
from rlgauge.model.text import counted
from rlgauge.storage.evaluation_folder import Episode, Plan, Test, TestKey, mean_score, sample_of
from rlgauge.storage.evaluation_writer import OtherSettingsError, Writer

T = TypeVar("T")
Progress = Callable[[int, int], None]
_WAKE_SECONDS = 1.0  # to notice workers that join or leave a cluster
_WITNESS_FRAMES = 500
_BATCHES_IN_A_JOB = 4  # so that a batch is filled up again as its episodes end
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
    batch: int = 1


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

    def job(self, match: Match, *episodes: int) -> Job:
        """Episodes of a match. Each one's seed depends on the seed, the task and its number."""
        test = match.test
        return Job(
            task_env=match.task_env,
            agent=match.agent,
            seeds={
                n: derive_seed(self.seed, test.task, n, *["afresh"] * test.afresh) for n in episodes
            },
            test=str(test),
            batch=match.batch,
            timeout_seconds=self.timeout_seconds,
            run=self.run,
        )

    def witness(self, match: Match) -> Job:
        """The beginning of an episode, played alone, by which an agent is known again."""
        protocol = match.task_env.protocol
        cap = min(protocol.cap_frames or _WITNESS_FRAMES, _WITNESS_FRAMES)
        short = replace(protocol, cap_frames=cap, cap_counts_start=False)
        return replace(self.job(match, 0), task_env=replace(match.task_env, protocol=short))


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
        if protocol.episodes:
            return protocol.episodes
        budget = protocol.evaluation_frames or 1
        if not self.done:
            return max(1, budget // (protocol.cap_frames or budget))
        return math.ceil(budget / max(1.0, self.done_frames / self.done))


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
        self._storing = threading.Lock()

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
        self._take_witnesses()
        plan = replace(plan, tests=tuple(match.test for match in self.matches))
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
        for report, outcomes in self._completed(self._next_job):
            for number, outcome in outcomes.items():
                report(number, outcome)

    def _next_job(self, capacity: int) -> tuple[Report, Job, Report | None] | None:
        with self._storing:
            for tally in list(self._tallies):
                if numbers := self._next_episodes(tally, capacity):
                    tally.running += len(numbers)
                    report = partial(self._store, tally)
                    job = self._schedule.job(tally.match, *numbers)
                    return report, job, report if len(numbers) > 1 else None
        return None

    def _next_episodes(self, tally: _Tally, capacity: int) -> list[int]:
        test, size = tally.match.test, tally.match.batch
        wanted = tally.expected - tally.done - tally.running
        if size > 1 and self._pool.reports_early:
            size *= min(_BATCHES_IN_A_JOB, max(1, math.ceil(wanted / (size * capacity))))
        if not test.protocol.episodes:
            filled = tally.done_frames >= (test.protocol.evaluation_frames or 0)
            if filled and sample_of(test, self._writer.finished) is not None:
                self._tallies.remove(tally)
                return []
            size = min(size, max(wanted, 0 if tally.running else 1))
        stored = self._writer.finished.get(test.key, {})
        numbers: list[int] = []
        while len(numbers) < size:
            if tally.next_episode == test.protocol.episodes:
                self._tallies.remove(tally)
                break
            if tally.next_episode not in stored:
                numbers.append(tally.next_episode)
            tally.next_episode += 1
        return numbers

    def _store(self, tally: _Tally, number: int, outcome: Outcome) -> None:
        task, protocol, training_frames, afresh = key = tally.match.test.key
        with self._storing:
            if number in self._writer.finished.get(key, ()):
                return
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

    def _completed(
        self, next_job: Callable[[int], tuple[T, Job, Report | None] | None]
    ) -> Iterator[tuple[T, dict[int, Outcome]]]:
        """Keep the pool full, and yield each answer with its label. Failures come last."""
        running: dict[Outcomes, tuple[T, Job]] = {}
        try:
            while True:
                capacity = self._pool.capacity()
                while len(running) < capacity and (found := next_job(capacity)):
                    label, job, report = found
                    with _blaming(job):
                        running[self._pool.submit(job, report)] = label, job
                if not running:
                    return
                wait(running, _WAKE_SECONDS, FIRST_COMPLETED)
                done = [future for future in running if future.done()]
                for future in sorted(done, key=_failed):
                    label, job = running.pop(future)
                    with _blaming(job):
                        outcomes = future.result()
                    yield label, outcomes
        finally:
            for future in running:
                future.cancel()

    def _trajectories(self, jobs: Mapping[TestKey, Job]) -> dict[TestKey, str]:
        """Play one episode of each test, without storing it."""
        left = ((key, job, None) for key, job in jobs.items())
        played = self._completed(lambda _: next(left, None))
        return {key: outcome.trajectory for key, one in played for outcome in one.values()}

    def _take_witnesses(self) -> None:
        """Rounding depends on the batch, so an episode played in one cannot be replayed alone."""
        earlier = self._writer.earlier.tests if self._writer.earlier else ()
        known = {test.key: test.witness for test in earlier if test.witness}
        known |= self._trajectories(
            {
                match.test.key: self._schedule.witness(match)
                for match in self.matches
                if match.batch > 1 and match.agent.is_python and match.test.key not in known
            }
        )
        self.matches = [
            replace(match, test=replace(match.test, witness=known.get(match.test.key)))
            for match in self.matches
        ]

    def _check_agents(self, earlier: Plan, resume_unproven: bool) -> None:
        """No hash covers the weights that Python code loads, so replay a stored episode."""
        then = {test.key: test for test in earlier.tests}
        tests, jobs, expected = {}, {}, {}
        for match in self.matches:
            key = match.test.key
            if match.agent.is_python and key in then:
                tests[key] = match.test
                if witness := then[key].witness:
                    jobs[key], expected[key] = self._schedule.witness(match), witness
                elif stored := self._writer.finished.get(key):
                    shortest = min(stored.values(), key=lambda episode: episode.frames)
                    jobs[key] = self._schedule.job(match, shortest.episode)
                    expected[key] = shortest.trajectory
        first = self._trajectories(jobs)
        # Once more for those that differ, to see whether they ever repeat themselves.
        second = self._trajectories({k: jobs[k] for k in jobs if first[k] != expected[k]})
        for key, job in jobs.items():
            test = tests[key]
            if key in second and (second[key] == first[key] or not resume_unproven):
                difference = f"{test.agent} now plays episode {min(job.seeds)} of {test} otherwise"
                raise OtherSettingsError(difference, self._writer.folder)
            if key in second:
                self.diagnostics.append(_UNPROVEN.about(test.agent))
            elif then[key].source_sha256 != test.source_sha256:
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


@contextmanager
def _blaming(job: Job) -> Iterator[None]:
    """Turn a failure of the pool into a message about the job."""
    try:
        yield
    except RlgaugeError:
        raise
    except (Exception, CancelledError) as error:
        cause = f"the workers failed with {describe_failure(error)}"
        remedy = "Check that they run, with this version of rlgauge."
        if isinstance(error, WorkerLostError) or type(error).__name__ == "KilledWorker":
            cause = str(error) if isinstance(error, WorkerLostError) else "its Dask workers died"
            remedy = f"The agent may crash, run out of memory, or need more {option('timeout')}."
        raise EpisodeError(cause, remedy, job.place()) from error
