"""What a benchmark holds: tasks, their scales and levels, and what makes results comparable."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from rlgauge.model.errors import InputError
from rlgauge.model.options import option
from rlgauge.model.protocol import Protocol
from rlgauge.model.question import AGGREGATES as AGGREGATES

if TYPE_CHECKING:
    from rlgauge.model.curves import Floats


@dataclass(frozen=True)
class Level:
    """A standard score to reach; `name` is the baseline that it comes from, if any."""

    score: float
    name: str | None = None


@dataclass(frozen=True, eq=False)
class Reference:
    """A named table of each task's scores for 0% and for 100%.

    Attributes:
        top: What 100% stands for.
        bottom: What 0% stands for.
        when: The protocol that makes it a result's default.
    """

    name: str
    description: str
    source: str
    scores: Mapping[str, tuple[float, float]]
    top: str = "human"
    when: Protocol | None = None
    bottom: str = "random"

    def normalise(self, task: str, raw: "Floats") -> "Floats":
        """Percent of the way from the low score to the high one."""
        return 100 * self.fraction(task, raw)

    def fraction(self, task: str, raw: "Floats") -> "Floats":
        """0 at the low score and 1 at the high one.

        Where random play beats the human (Video Pinball with human starts), the gap's absolute
        value is used, as in the Double DQN paper, so that a higher score is still better.
        """
        if task not in self.scores:
            raise InputError(
                f"the {self.name} table has no reference score for {task}",
                f"Leave the task out, or choose another {option('reference')}.",
            )
        low, high = self.scores[task]
        return (raw - low) / abs(high - low)


@dataclass(frozen=True, kw_only=True, eq=False)
class Benchmark:
    """A suite of tasks. `docs/suites.md` gives the keys of its file.

    Attributes:
        family: Shared by the benchmarks that have the same tasks.
        members: Every task that naming the benchmark selects.
        tasks: Those that papers usually report.
        related: Tasks of the same kind that are not members.
        complete: An aggregate that lacks one of `tasks` is worth a warning.
        aggregate: Results are reported as this aggregate, and not by task.
        references: Its own table of low and high scores, then any others.
        normalise: False if the tasks share one scale, so that aggregates stay raw.
        bounded: No score can lie outside its task's low and high.
        open_ended: Good agents score far above `high`, so it must not cap a score.
        ceilings: The most that a task's rules can award, where that is known.
        untrained: What a policy that does nothing scores, where that is much.
        levels: The tasks and aggregates that have standard levels of their own.
        shared_levels: The standard levels of each other task.
        higher_levels: Further levels, which only the record reports.
        protocol: What the suite itself fixes.
        reference_protocol: The protocol that most of the record follows.
        deciding_fields: Protocol fields that both sides must state to be called comparable.
        frames_per_step: Where a step is always this many frames, unless a log says otherwise.
        repeats_actions: An agent step is usually several frames, and the number varies.
        budget_frames: The training budget, where the suite is defined by one.
        spellings: Other names of its tasks.
        common_names: Tasks whose bare name is also an everyday word.
        short_names: What a bare word stands for once the benchmark is named, with `{}` for it.
        observation_prefixes: Prefixes that also say what the agent sees.
        origin: The name and SHA-256 of a user's file.
    """

    name: str
    title: str
    family: str
    task_noun: str = "task"
    score_name: str = "return"
    members: tuple[str, ...]
    tasks: tuple[str, ...]
    related: tuple[str, ...] = ()
    groups: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    complete: bool = False
    aggregate: str | None = None
    references: tuple[Reference, ...]
    normalise: bool = True
    bounded: bool = False
    open_ended: bool = False
    lower_is_better: bool = False
    ceilings: Mapping[str, float] = field(default_factory=dict)
    untrained: Mapping[str, float] = field(default_factory=dict)
    levels: Mapping[str, tuple[Level, ...]] = field(default_factory=dict)
    shared_levels: Mapping[str, tuple[Level, ...]] = field(default_factory=dict)
    higher_levels: Mapping[str, tuple[Level, ...]] = field(default_factory=dict)
    protocol: Protocol = field(default_factory=Protocol)
    reference_protocol: Protocol = field(default_factory=Protocol)
    deciding_fields: tuple[str, ...] = ()
    frames_per_step: int | None = None
    repeats_actions: bool = False
    episode_frames: int | None = None
    budget_frames: int | None = None
    spellings: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    prefixes: tuple[str, ...] = ()
    suffixes: tuple[str, ...] = ()
    common_names: tuple[str, ...] = ()
    short_names: str = "{}"
    observation_prefixes: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    origin: tuple[str, str] | None = None

    @property
    def reference(self) -> Reference:
        """The table of its tasks' own low and high scores."""
        return self.references[0]

    def reference_for(self, protocol: Protocol | None) -> Reference:
        """The table that was measured under this protocol; else its own."""
        stated = protocol.stated().items() if protocol else {}.items()
        fitting = (t for t in self.references if t.when and t.when.stated().items() <= stated)
        return next(fitting, self.reference)

    def telling_groups(self) -> list[str]:
        """The groups that hold some of its members, and not all."""
        members = set(self.members)
        return [
            name for name, tasks in self.groups.items() if set() < members & set(tasks) < members
        ]

    def levels_of(self, task: str) -> tuple[Level, ...]:
        """The standard levels of a task, in its raw score, or of an aggregate, on its scale."""
        return self.levels.get(task) or self.shared_levels.get(task, ())
