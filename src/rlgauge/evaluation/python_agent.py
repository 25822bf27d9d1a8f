"""Agents that are Python callables, or classes of them."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from rlgauge.evaluation.task_env import (
    Agent,
    Briefing,
    Needs,
    Turn,
    batched,
    derive_seed,
    seed_globals,
)
from rlgauge.model.diagnostics import warning
from rlgauge.model.errors import InputError
from rlgauge.model.text import counted

_DECLARED = {"pipeline": str, "frame_stack": int, "action_set": str, "input_shape": tuple}
_HISTORY = {"last_action": 2, "last_reward": 3}  # their places in a turn
_UNBATCHABLE = warning(
    "unbatched",
    "The agent may remember its episode, so it played one at a time.",
    "Give it `stateless = True` if it does not, or else `initial_state` and a `state` parameter.",
)


def _parameters(function: Callable[..., Any] | None) -> list[str]:
    try:
        names = inspect.signature(function).parameters if function else ()
    except (TypeError, ValueError):
        return []
    return [name for name in names if name != "self"]


def _call_with(function: Callable[..., Any], briefing: Briefing) -> Any:
    """Pass only what the function asks for by name."""
    offered = {
        "game": briefing.task,
        "task": briefing.task,
        "seed": briefing.seed,
        "n_actions": briefing.n_actions,
        "action_space": briefing.action_space,
    }
    return function(**{name: offered[name] for name in _parameters(function) if name in offered})


@dataclass(slots=True)
class _Memory:
    player: Any
    history: list[str]
    state: Any


class PythonAgent(Agent):
    """A callable, or a class of them. A class without `reset` is made anew for each episode."""

    def __init__(self, target: Any, name: str) -> None:
        self._target = target
        self._made: tuple[tuple[str, int | None], Any] | None = None
        is_class = inspect.isclass(target)
        built_with = _parameters(target) if is_class else []
        asks = {*built_with, *_parameters(getattr(target, "reset", None))}
        call = getattr(target, "forward", target.__call__ if is_class else target)
        self._has_state = hasattr(target, "initial_state") and "state" in _parameters(call)[1:]
        if self._has_state:
            asks.update(_parameters(target.initial_state))
        forgets = self._has_state or getattr(target, "stateless", False) is True
        self._reusable = (forgets or hasattr(target, "reset")) and "seed" not in built_with
        shares = (forgets and self._reusable) or not (is_class or hasattr(target, "reset"))
        for attribute, kind in _DECLARED.items():
            if not isinstance(value := getattr(target, attribute, None), kind | None):
                cause = f"its {attribute} is a {type(value).__name__}, not a {kind.__name__}"
                raise InputError(cause, "rlgauge reads that attribute: mend or rename it.", name)
        declared: dict[str, Any] = {key: getattr(target, key, None) for key in _DECLARED}
        self.needs = Needs(
            **declared,
            adapts_to_actions=bool(asks & {"n_actions", "action_space"}),
            unbatchable=None if shares else _UNBATCHABLE,
        )

    def _player(self, briefing: Briefing) -> Any:
        if not inspect.isclass(self._target):
            return self._target
        key = (briefing.task, briefing.n_actions)
        if not (self._reusable and self._made and self._made[0] == key):
            # Only a worker's first episode builds a reusable agent, so what it draws, such as
            # initial weights, must neither depend on that episode nor shift its draws.
            seed_globals(0 if self._reusable else briefing.seed)
            self._made = key, _call_with(self._target, briefing)
        player = self._made[1]
        for name in _DECLARED:
            if getattr(player, name, None) != getattr(self.needs, name):
                cause = f"the agent sets {name} on its instance, which is too late to be used"
                raise InputError(cause, "Make it an attribute of the class.")
        return player

    def begin(self, briefing: Briefing) -> _Memory:
        player = self._player(briefing)
        seed_globals(derive_seed(briefing.seed, "global"))
        if hasattr(player, "reset"):
            _call_with(player.reset, briefing)
        state = _call_with(player.initial_state, briefing) if self._has_state else None
        return _Memory(player, [name for name in _parameters(player) if name in _HISTORY], state)

    def act(self, turns: Sequence[Turn]) -> Sequence[Any]:
        first = turns[0][0]
        observations = batched([turn[1] for turn in turns])
        if not (first.history or self._has_state):
            return _actions(first.player(observations), len(turns))
        asked = {name: batched([turn[_HISTORY[name]] for turn in turns]) for name in first.history}
        if not self._has_state:
            return _actions(first.player(observations, **asked), len(turns))
        state = _stacked([turn[0].state for turn in turns])
        returned = first.player(observations, state=state, **asked)
        if not (isinstance(returned, tuple) and len(returned) == 2):
            raise InputError("the agent returned no state", "Return the actions and the state.")
        for turn, row in zip(turns, _rows(returned[1], len(turns)), strict=True):
            turn[0].state = row
        return _actions(returned[0], len(turns))


def _stacked(states: Sequence[Any]) -> Any:
    """Arrays and tensors gain a first axis, inside any tuple or dictionary. The rest is listed."""
    first = states[0]
    if isinstance(first, tuple):
        parts = map(_stacked, zip(*states, strict=True))
        return getattr(type(first), "_make", tuple)(parts)
    if isinstance(first, Mapping):
        return {key: _stacked([state[key] for state in states]) for key in first}
    if hasattr(first, "detach"):
        return import_module("torch").stack(list(states)).detach()
    return np.stack(states) if np.isscalar(first) or hasattr(first, "shape") else list(states)


def _rows(state: Any, count: int) -> list[Any]:
    if isinstance(state, tuple):
        rows = zip(*(_rows(part, count) for part in state), strict=True)
        return list(map(getattr(type(state), "_make", tuple), rows))
    if isinstance(state, Mapping):
        return [dict(zip(state, row, strict=True)) for row in _rows(tuple(state.values()), count)]
    if len(state) != count:
        cause = f"the agent returned a state of {len(state)} rows for a batch of {count}"
        raise InputError(cause, "Keep the batch as the first axis of each part of the state.")
    return list(state)


def _actions(returned: Any, count: int) -> list[Any]:
    if hasattr(returned, "detach"):
        returned = returned.detach().cpu()
    actions = np.asarray(returned)
    if actions.dtype.kind not in "iuf" or (len(actions) if actions.ndim else 1) != count:
        what = f"an array of shape {actions.shape}" if actions.ndim else repr(returned)
        cause = f"the agent returned {what} for a batch of {counted(count, 'observation')}"
        raise InputError(cause, "Return one action for each observation in the batch.")
    if actions.ndim == 1 and actions.dtype.kind != "f":
        return actions.tolist()  # type: ignore[no-any-return]  # plain numbers are checked faster
    return list(np.atleast_1d(actions))
