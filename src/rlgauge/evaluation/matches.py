"""Pair every task, protocol and checkpoint, checking all that can be checked before playing."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from rlgauge.evaluation.agents import AgentSource, agent_source, load_agent
from rlgauge.evaluation.options import AgentOptions
from rlgauge.evaluation.runner import Match
from rlgauge.evaluation.snapshots import Snapshot, find_snapshots
from rlgauge.evaluation.task_env import Needs, TaskEnv
from rlgauge.model.diagnostics import Diagnostic, choice
from rlgauge.model.errors import InputError, UnitError
from rlgauge.model.protocol import Protocol
from rlgauge.model.public_paths import public_path
from rlgauge.model.units import Unit
from rlgauge.storage.evaluation_folder import Test

_MOST_EPISODES = 1_000_000
MakeTaskEnv = Callable[[str, Protocol, Needs], TaskEnv]


def make_matches(
    agent: Any,
    tasks: Sequence[str],
    protocols: Sequence[Protocol],
    make_task_env: MakeTaskEnv,
    *,
    options: AgentOptions,
    unit: Unit | None,
    batch: int,
    run: str,
) -> tuple[list[Match], list[Diagnostic]]:
    """The matches, task by task so that a worker seldom changes game, and notes on them."""
    names = [protocol.name for protocol in protocols]
    if len(set(names)) < len(names):
        raise InputError("two of the protocols have the same name", "Give each once, or rename.")
    if unit is Unit.EPISODES:
        raise UnitError("checkpoints cannot be counted in episodes", "Give frames or agent steps.")
    matches: list[Match] = []
    notes: list[Diagnostic] = []
    known: dict[object, tuple[AgentSource, Needs, str | None]] = {}
    for task in tasks:
        snapshots = find_snapshots(agent, task, unit)
        task_envs: dict[Needs, list[TaskEnv]] = {}
        for snapshot in snapshots:
            # One object or file may serve every task, and is loaded and hashed once.
            key = snapshot.agent if isinstance(snapshot.agent, str) else id(snapshot.agent)
            if key not in known:
                source = agent_source(snapshot.agent, options)
                needs = load_agent(source, run).needs
                needs = replace(needs, pipeline=options.pipeline or needs.pipeline)
                notes += needs.diagnostics
                if batch > 1 and needs.unbatchable:
                    notes.append(needs.unbatchable)
                known[key] = source, needs, source.source_sha256()
            source, needs, source_sha256 = known[key]
            if needs not in task_envs:
                task_envs[needs] = [make_task_env(task, protocol, needs) for protocol in protocols]
            frames_each = _frames_per_sample(snapshot, task_envs[needs][0], notes)
            aware = (needs.builtin, needs.action_set, needs.n_actions, needs.adapts_to_actions)
            for task_env in task_envs[needs]:
                test = Test(
                    task=task_env.task,
                    protocol=task_env.protocol,
                    agent=public_path(source.name),
                    agent_sha256=source.sha256,
                    source_sha256=source_sha256,
                    training_frames=snapshot.samples and snapshot.samples * frames_each,
                    engine=task_env.engine,
                )
                shared = 1 if needs.builtin or needs.unbatchable else batch
                matches.append(Match(test, task_env, source, not any(aware), shared))
    if len({match.test.key for match in matches}) < len(matches):
        raise InputError("two of the tasks have the same name", "Evaluate them one at a time.")
    if sum(match.test.protocol.episodes or 1 for match in matches) > _MOST_EPISODES:
        cause = f"an evaluation may have {_MOST_EPISODES:,} episodes at most"
        raise InputError(cause, "Split it by game or by checkpoint.")
    return matches, notes


def _frames_per_sample(snapshot: Snapshot, task_env: TaskEnv, notes: list[Diagnostic]) -> int:
    if snapshot.unit is Unit.FRAMES:
        return 1
    repeat = task_env.protocol.action_repeat
    if repeat is None or task_env.protocol.action_repeat_max:
        cause = (
            f"{task_env.protocol.name} has no fixed action repeat to turn agent steps into frames"
        )
        raise UnitError(cause, "Give each checkpoint as FRAMES=FILE.")
    text = f"Checkpoints count agent steps, taken as {repeat} frames each"
    remedy = "If training used another repeat, give each as FRAMES=FILE."
    notes.append(choice("checkpoint-unit", f"{text}, as in {task_env.protocol.name}.", remedy))
    return repeat
