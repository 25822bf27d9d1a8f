"""The flags of every command that reads curves."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, cast

from cyclopts import Group, Parameter

if TYPE_CHECKING:
    from rlgauge.readers.options import ReadOptions


@Parameter(name="*", group=Group("Reading", sort_key=7))
@dataclass(frozen=True, kw_only=True)
class Reading:
    """What the files do not say themselves.

    Args:
        x: The column or tag that counts samples.
        y: The column or tag that holds the return; with `*`, several columns of a wide table.
        unit: What x counts: frames, agent-steps or episodes.
        action_repeat: Frames per agent step.
        algorithm: Names the algorithm where the files do not, and selects where they do.
        task: Names the task where the files do not, and selects where they do.
        benchmark: The suite, such as atari-57, gym-mujoco or dmc-pixels.
        protocol: A preset, a TOML file, or fields such as `starts=noop,sticky_actions=0`.
        where: Keep only the rows with this value, as in `metric=avg_return`.
        columns: The column that holds the algorithm, task, seed or length, as in `seed=trial`.
        pattern: How paths name runs, such as `{algorithm}/{task}/seed{seed}`.
        x_multiplier: Multiply x by this, such as 5000 for one row per 5,000 steps.
        warmup: Add the steps taken before the log began to count, in the unit of x.
        episode_length: Frames per episode, where x counts episodes.
        episode_window: Episodes in the trailing mean of per-episode returns; 10 by default.
        repeats: What it means where x repeats or goes back: runs, resume, continue or mean.
        decimal: The decimal mark, where 1,234 could be either: point or comma.
        sheet: The sheet of a workbook.
        page: The page of a PDF, from 1.
        skip_unreadable: Leave out files that cannot be read, with a warning.
    """

    x: str | None = None
    y: str | None = None
    unit: str | None = None
    action_repeat: str | None = None
    algorithm: list[str] | None = None
    task: list[str] | None = None
    benchmark: str | None = None
    protocol: str | None = None
    where: list[str] | None = None
    columns: list[str] | None = None
    pattern: str | None = None
    x_multiplier: str | None = None
    warmup: str | None = None
    episode_length: str | None = None
    episode_window: str | None = None
    repeats: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    page: int | None = None
    skip_unreadable: bool = False

    def options(self) -> "ReadOptions":
        """The flags that were given, as keywords of `rlgauge.read`."""
        given = {k: v for k, v in asdict(self).items() if v is not None and v is not False}
        for name in ("algorithm", "task"):
            if len(given.get(name, ())) == 1:
                given[name] = given[name][0]
        return cast("ReadOptions", given)


DEFAULT_READING = Reading()
