"""The folder that `evaluate` writes: a plan, and one line for each finished episode."""

import hashlib
import json
import math
import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, TypeAdapter, ValidationError

from rlgauge.model.curves import Curve, Curves, Origin
from rlgauge.model.diagnostics import choice, serious
from rlgauge.model.errors import InputError, VersionError, unreadable
from rlgauge.model.protocol import Protocol
from rlgauge.model.public_paths import public_path
from rlgauge.model.text import counted, format_count, listing
from rlgauge.model.units import Unit
from rlgauge.storage.files import PathLike, sha256_of

FORMAT = "rlgauge-evaluation"
FORMAT_VERSION = 1
PLAN_FILE = "evaluation.json"
EPISODES_FILE = "episodes.jsonl"

Ending = Literal["game-over", "cap", "idle", "life-lost"]
Count = Annotated[int, Field(ge=0)]
TestKey = tuple[str, str, int | None, bool]


@dataclass(frozen=True, kw_only=True)
class Test:
    """One agent on one task under one protocol: the episodes behind one score.

    Attributes:
        protocol: As played, with a name and with `episodes` or `evaluation_frames`.
        agent: The agent's name or file.
        agent_sha256: Of a model file, and of those that belong to it.
        source_sha256: Of the module that defines a Python agent.
        training_frames: The frames that the agent was trained for, if known.
        afresh: Whether this is the second test of the best snapshot, on other seeds.
        engine: The simulator and its version.
        witness: For a Python agent that played in batches: the trajectory of the beginning of
            episode 0, played alone.
    """

    task: str
    protocol: Protocol
    agent: str
    agent_sha256: str | None = None
    source_sha256: str | None = None
    training_frames: Count | None = None
    afresh: bool = False
    engine: str = ""
    witness: str | None = None

    @property
    def key(self) -> TestKey:
        """What tells this test from the others in a folder."""
        return self.task, self.protocol.name or "", self.training_frames, self.afresh

    def __str__(self) -> str:
        frames = self.training_frames
        snapshot = "" if frames is None else f" at {format_count(frames, 6)} frames"
        return f"{self.task}{snapshot} under {self.protocol.name}"


@dataclass(frozen=True, kw_only=True)
class Plan:
    """All that decides the episodes of a folder, and two labels.

    Attributes:
        run: The training run; if empty, the folder's path stands for it.
    """

    algorithm: str
    run: str
    seed: int
    tests: tuple[Test, ...]
    agent_options: Mapping[str, bool | str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True, slots=True)
class Episode:
    """One finished episode.

    Attributes:
        frames: All that were simulated, `start_frames` included.
        start_frames: No-ops, or the frames of a recorded start.
        trajectory: Equal for episodes that were played alike.
        rollovers: How often the score counter wrapped round.
    """

    task: str
    protocol: str
    training_frames: Count | None
    afresh: bool
    episode: Count
    score: Annotated[float, Field(allow_inf_nan=False)]
    frames: Count
    start_frames: Count
    agent_steps: Count
    ending: Ending
    trajectory: str
    rollovers: Count = 0

    @property
    def key(self) -> TestKey:
        """The key of the test that this belongs to."""
        return self.task, self.protocol, self.training_frames, self.afresh


Finished = Mapping[TestKey, Mapping[int, Episode]]
_PLAN = TypeAdapter(Plan)
_EPISODE = TypeAdapter(Episode)


def plan_text(plan: Plan) -> str:
    """The contents of the plan's file."""
    whole = _PLAN.dump_python(plan, mode="json", exclude_none=True)
    return json.dumps({"format": FORMAT, "version": FORMAT_VERSION, **whole}, indent=1) + "\n"


def episode_line(episode: Episode) -> bytes:
    """An episode as a line of the episodes' file."""
    return _EPISODE.dump_json(episode) + b"\n"


def is_evaluation_folder(path: PathLike) -> bool:
    """Whether `evaluate` wrote this folder."""
    return (Path(path) / PLAN_FILE).is_file() and (Path(path) / EPISODES_FILE).is_file()


def read_plan(folder: PathLike) -> Plan:
    """The folder's plan."""
    path = Path(folder) / PLAN_FILE
    remedy = "Restore the file, or evaluate again into a new folder."
    try:
        whole = json.loads(path.read_bytes())
        if not isinstance(whole, dict) or whole.get("format") != FORMAT:
            raise InputError("was not written by rlgauge evaluate", remedy, path)
        if whole.get("version") != FORMAT_VERSION:
            raise VersionError(repr(whole.get("version")), FORMAT_VERSION, path)
        plan = _PLAN.validate_python(whole)
    except ValidationError as error:
        raise InputError(f"is damaged ({_first_fault(error)})", remedy, path) from None
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise InputError(f"cannot be read ({error})", remedy, path) from None
    if not all(test.protocol.episodes or test.protocol.evaluation_frames for test in plan.tests):
        raise InputError("is damaged (a test has no number of episodes)", remedy, path)
    return plan


def _first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    return ": ".join(filter(None, (".".join(map(str, fault["loc"])), fault["msg"])))


def _stored_episodes(path: Path) -> Iterator[Episode]:
    with path.open("rb") as file:
        for number, line in enumerate(file, start=1):
            if not line.strip():
                continue
            try:
                yield _EPISODE.validate_json(line)
            except ValidationError as error:
                # A last line without its end is a write that was cut off, not an episode.
                if line.endswith(b"\n"):
                    remedy = "Delete the line and evaluate again, which replays that episode."
                    cause = f"is damaged ({_first_fault(error)})"
                    raise InputError(cause, remedy, f"{path}, line {number}") from None


def read_finished(folder: PathLike) -> dict[TestKey, dict[int, Episode]]:
    """Every finished episode, by test and by number."""
    path = Path(folder) / EPISODES_FILE
    finished: dict[TestKey, dict[int, Episode]] = {}
    try:
        for episode in _stored_episodes(path):
            if finished.setdefault(episode.key, {}).setdefault(episode.episode, episode) != episode:
                cause = f"holds two different episodes {episode.episode} of {episode.task}"
                raise InputError(cause, "Evaluate again into a new folder.", path)
    except OSError as error:
        raise unreadable(error, path) from None
    return finished


def sample_of(test: Test, finished: Finished) -> list[Episode] | None:
    """The episodes behind a test's score, or None while some are missing.

    Under a budget of frames these are the first episodes that fill it, the last one played to its
    end. Episodes that other workers finished beyond them do not count.
    """
    episodes = finished.get(test.key, {})
    wanted, budget = test.protocol.episodes, test.protocol.evaluation_frames
    sample: list[Episode] = []
    frames = 0
    while len(sample) < wanted if wanted else frames < (budget or math.inf):
        if len(sample) not in episodes:
            return None
        sample.append(episodes[len(sample)])
        frames += sample[-1].frames
    return sample


def mean_score(sample: Sequence[Episode]) -> float:
    """A test's score."""
    return statistics.fmean(episode.score for episode in sample)


def read_samples(folder: PathLike) -> tuple[Plan, list[tuple[Test, list[Episode]]]]:
    """The plan, and each finished test with its episodes in order."""
    plan, finished = read_plan(folder), read_finished(folder)
    samples = ((test, sample_of(test, finished)) for test in plan.tests)
    return plan, [(test, sample) for test, sample in samples if sample]


def read_curves(folder: PathLike) -> Curves:
    """Mean score against training frames, for each task and protocol."""
    plan, samples = read_samples(folder)
    if not samples:
        raise InputError("no test has all its episodes yet", "Run evaluate again.", folder)
    paths = (Path(folder) / PLAN_FILE, Path(folder) / EPISODES_FILE)
    inputs = tuple((str(path), sha256_of(path)) for path in paths)
    return replace(curves_of(plan, samples, str(folder)), inputs=inputs)


def _run_name(path: str, samples: Sequence[tuple[Test, Sequence[Episode]]]) -> str:
    """The folder's public name. Where that has lost folders, its episodes tell it from others."""
    name = public_path(path)
    if Path(name).resolve() == Path(path).resolve():
        return name or "0"
    played = " ".join(episode.trajectory for _, sample in samples for episode in sample)
    return f"{name}-{hashlib.sha256(played.encode()).hexdigest()[:6]}"


def curves_of(plan: Plan, samples: Sequence[tuple[Test, Sequence[Episode]]], path: str) -> Curves:
    """One curve for each task and protocol. A best snapshot's second test is not a point on it."""
    groups: dict[tuple[str, str], list[tuple[Test, float]]] = {}
    returns = {test.key: np.array([e.score for e in sample]) for test, sample in samples}
    for test, sample in samples:
        if not test.afresh:
            groups.setdefault(test.key[:2], []).append((test, mean_score(sample)))
    several = len({test.protocol.name for test in plan.tests}) > 1
    run = plan.run or _run_name(path, samples)
    curves = []
    for (task, protocol), points in groups.items():
        points.sort(key=lambda point: point[0].training_frames or 0)
        first = points[0][0]
        x = [float(test.training_frames or 0) for test, _ in points]
        scores = [score for _, score in points]
        unit = Unit.NONE if first.training_frames is None else Unit.FRAMES
        # How the agent was trained, and how a lone one was chosen, was never seen.
        reported = first.protocol.reported if len(x) > 1 else None
        seen = replace(
            first.protocol, reported=reported, training_rewards=None, training_life_loss=None
        )
        origin = Origin(
            path=path,
            format="rlgauge evaluation",
            x_field="training_frames",
            y_field="score",
            unit=unit,
            points=len(x),
            first=(x[0], scores[0]),
            last=(x[-1], scores[-1]),
        )
        curves.append(
            Curve(
                algorithm=f"{plan.algorithm} ({protocol})" if several else plan.algorithm,
                task=task,
                run=run,
                x=np.array(x),
                score=np.array(scores),
                unit=unit,
                returns="evaluation",
                protocol=seen,
                origin=origin,
                episode_returns=[
                    (returns[test.key], returns.get((*test.key[:3], True))) for test, _ in points
                ],
            )
        )
    done = {test.key for test, _ in samples}
    said = []
    if unfinished := [test for test in plan.tests if test.key not in done]:
        text = f"{counted(len(unfinished), 'unfinished test')} left out ({listing(unfinished, 3)})."
        said.append(serious("unfinished-tests", text, "Run evaluate again to finish."))
    if any(curve.unit is Unit.NONE for curve in curves):
        text = "the agent's training frames were not given, so its score is at 0."
        said.append(choice("no-training-frames", text))
    return Curves(tuple(curves), tuple(item.about(path) for item in said))
