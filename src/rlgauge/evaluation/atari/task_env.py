"""An Atari game under a protocol, fitted to what an agent needs."""

import hashlib
from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from random import Random
from typing import Any, get_args

import numpy as np

from rlgauge.evaluation.atari.game import FRAMES_PER_SECOND, NOOP, Console, Game, engine
from rlgauge.evaluation.atari.games import find_game
from rlgauge.evaluation.atari.screens import UNPROCESSED, Screens
from rlgauge.evaluation.atari.shrinking import SIZE
from rlgauge.evaluation.task_env import (
    Agent,
    Briefing,
    Needs,
    Outcome,
    Playing,
    TaskEnv,
    Turn,
    Viewer,
)
from rlgauge.model.diagnostics import Diagnostic, choice, note
from rlgauge.model.errors import InputError, UnknownNameError
from rlgauge.model.options import option
from rlgauge.model.protocol import Pipeline, Protocol
from rlgauge.protocols.gaps import gaps_of, settle, show_value
from rlgauge.storage.files import PathLike, sha256_of
from rlgauge.storage.start_set import OWN_STARTS, Start, read_start_set

_RAM_BYTES = 128
_USUAL_STACK = 4
_MOST_STACK = 256


@lru_cache(maxsize=2)
def _idle_consoles(*settings: object) -> list[Console]:
    return []


@dataclass(frozen=True, kw_only=True)
class AtariTaskEnv(TaskEnv):
    """One game.

    Attributes:
        frame_stack: Frames in an observation; None for one, with no axis for the stack.
        starts: Episode n begins at the n-th, going round if there are fewer.
        keeps_actions: Whether a trajectory is every frame's action in hex, and not their hash.
    """

    frame_stack: int | None = None
    starts: tuple[Start, ...] = ()
    keeps_actions: bool = False

    @property
    def console_settings(self) -> tuple[str, bool, int | None, int | None]:
        """What its `Console` is made with."""
        protocol = self.protocol
        averages = protocol.frame_pooling == "average"
        return self.task, averages, protocol.game_mode, protocol.difficulty

    def screens(self, console: Console) -> Screens | None:
        """What makes its observations, if the agent takes any."""
        if self.protocol.pipeline is None:
            return None
        settings = self.protocol.pipeline, self.protocol.frame_pooling == "max", self.frame_stack
        if settings not in console.screens:
            console.screens[settings] = Screens(console.ale, *settings)
        return console.screens[settings]

    def new_game(self, console: Console, screens: Screens | None, episode: int, seed: int) -> Game:
        """An episode, with its start played."""
        start = self.starts[episode % len(self.starts)] if self.starts else None
        return Game(console, self.protocol, seed, screens, start)

    def play(self, agent: Agent, episode: int, seed: int, viewer: Viewer | None = None) -> Playing:
        game, agent_steps = yield from self.play_game(agent, episode, seed, viewer)
        # The emulator is deterministic, so the actions decide everything.
        digest = hashlib.sha256(game.executed).hexdigest()[:16]
        return Outcome(
            score=float(game.score),
            frames=len(game.executed),
            start_frames=game.start_frames,
            agent_steps=agent_steps,
            ending=game.ending or "game-over",
            trajectory=game.executed.hex() if self.keeps_actions else digest,
            rollovers=game.rollovers,
        )

    def play_game(
        self, agent: Agent, episode: int, seed: int, viewer: Viewer | None = None
    ) -> Generator[Turn, Any, tuple[Game, int]]:
        """The finished game, and the agent's steps in it."""
        if engine() != self.engine:
            cause = f"a worker has {engine()}, and the evaluation began on {self.engine}"
            raise InputError(cause, "Install the same version everywhere.")
        idle = _idle_consoles(*self.console_settings)
        console = idle.pop() if idle else Console(*self.console_settings)
        try:
            return (yield from self._play_on(console, agent, episode, seed, viewer))
        finally:
            idle.append(console)

    def _play_on(
        self, console: Console, agent: Agent, episode: int, seed: int, viewer: Viewer | None
    ) -> Generator[Turn, Any, tuple[Game, int]]:
        offered = console.actions(self.protocol.action_set)
        own = _own_actions(agent.needs, console, offered)
        screens = self.screens(console)
        game = self.new_game(console, screens, episode, seed)
        briefing = Briefing(task=self.task, episode_seed=seed, n_actions=len(own))
        memory = agent.begin(briefing) if screens else None
        epsilon, draw = self.protocol.epsilon, Random(f"{seed}/epsilon").random
        fires_each_life = self.protocol.press_fire == "life"
        action, index, reward, agent_steps, shown = NOOP, 0, 0, 0, game.start_frames
        while not game.ending:
            if screens:
                # Asked even when a random action replaces its answer, to keep its state whole.
                index = _index((yield memory, screens.observe(), index, float(reward)), len(own))
                action = own[index]
            if epsilon and draw() < epsilon:
                action = offered[int(draw() * len(offered))]
                index = own.index(action) if action in own else 0
            reward = game.step(action)
            agent_steps += 1
            if fires_each_life and not game.ending and game.lost_life():
                game.next_life()
            if viewer:
                frames, shown = len(game.executed) - shown, len(game.executed)
                viewer(console.ale.getScreenRGB(), frames / FRAMES_PER_SECOND)
        return game, agent_steps


def _own_actions(needs: Needs, console: Console, offered: tuple[int, ...]) -> tuple[int, ...]:
    """What the agent's indices mean: one made for the minimal set keeps it under the full one."""
    minimal = console.minimal_actions
    own = offered
    if needs.action_set:
        own = console.actions(needs.action_set)
    elif needs.n_actions == len(minimal):
        own = minimal
    if len(own) > len(offered) or needs.n_actions not in (None, len(own)):
        raise InputError(
            f"the agent has {needs.n_actions or len(own)} actions, but this game has"
            f" {len(offered)} under this protocol",
            "Check the game. For all 18, add ,action_set=full to the protocol.",
        )
    return own


def _index(answer: Any, n_actions: int) -> int:
    """The agent's answer, checked: a negative index would quietly count from the end."""
    if type(answer) is int and 0 <= answer < n_actions:
        return answer
    answer = np.asarray(answer)
    if answer.size != 1:
        cause = f"the agent returned an array of shape {(1, *answer.shape)}, not one action"
        raise InputError(cause, "Return the index of the best action, as in argmax(axis=1).")
    value = answer.item()
    if not (0 <= value < n_actions and value == int(value)):
        cause = f"the agent returned the action {value}, which is out of range"
        raise InputError(cause, f"This game takes a whole number from 0 to {n_actions - 1}.")
    return int(value)


def make_atari_env(
    game: str, protocol: Protocol, needs: Needs, starts: PathLike | None = None
) -> AtariTaskEnv:
    """Settle every open field, and say what was chosen."""
    if needs.action_set not in (None, "minimal", "full"):
        raise UnknownNameError("action_set of the agent", needs.action_set, ("minimal", "full"))
    pipeline, frame_stack, notes = _observations(needs, protocol)
    asked = replace(protocol, pipeline=pipeline or protocol.pipeline)
    played = _for_agent(_for_game(settle(asked), game), needs)
    chosen = [gap for gap in gaps_of(asked) if getattr(played, gap.field) == gap.chosen]
    if chosen:
        choices = ", ".join(f"{gap.field}={show_value(gap.chosen)}" for gap in chosen)
        text = f"{protocol.name} leaves some fields unstated, so rlgauge chose {choices}."
        notes.append(choice("protocol-gaps", text))
    if played.action_set == "full" and (
        needs.action_set == "minimal" or needs.n_actions not in (None, 18)
    ):
        text = "the agent keeps its minimal action set; only epsilon draws from all 18."
        notes.append(choice("minimal-actions", text).about(protocol.name))
    if frame_stack is None and played.pipeline not in UNPROCESSED:
        frame_stack = _USUAL_STACK
    task_env = AtariTaskEnv(
        task=game,
        protocol=played,
        engine=engine(),
        diagnostics=tuple(notes),
        frame_stack=frame_stack,
    )
    return _with_starts(task_env, starts) if played.starts == "human" else task_env


def _for_game(protocol: Protocol, game: str) -> Protocol:
    exceptions = {find_game(name): n for name, n in protocol.action_repeat_by_game or ()}
    if game in exceptions:
        protocol = replace(protocol, action_repeat=exceptions[game], action_repeat_max=None)
    return replace(protocol, action_repeat_by_game=None)


def _for_agent(protocol: Protocol, needs: Needs) -> Protocol:
    if needs.builtin == "random" and protocol.random_action_repeat:
        repeat = protocol.random_action_repeat
        protocol = replace(protocol, action_repeat=repeat, action_repeat_max=None)
    if needs.builtin:
        epsilon = float(needs.builtin == "random")
        return replace(protocol, epsilon=epsilon, pipeline=None, frame_pooling=None)
    if protocol.pipeline in UNPROCESSED and protocol.frame_pooling == "max":
        return replace(protocol, frame_pooling="none")
    return protocol


def _observations(needs: Needs, protocol: Protocol) -> tuple[Any, int | None, list[Diagnostic]]:
    """The pipeline and stack that the agent asks for, or that the shape of its input implies."""
    pipeline, frame_stack, shape = needs.pipeline, needs.frame_stack, needs.input_shape or ()
    if pipeline not in (None, *get_args(Pipeline)):
        raise UnknownNameError("pipeline", str(pipeline), get_args(Pipeline))
    if frame_stack is not None and not 1 <= frame_stack <= _MOST_STACK:
        raise InputError(f"frame_stack cannot be {frame_stack!r}", f"Give 1 to {_MOST_STACK}.")
    notes = []
    if len(shape) == 3 and shape.count(SIZE) == 2:
        frame_stack = frame_stack or next(size for size in shape if size != SIZE)
        pipeline = pipeline or needs.usual_pipeline
        if frame_stack not in (None, 1, _USUAL_STACK):
            notes.append(choice("frame-stack", f"The model's channels are {frame_stack} frames."))
    elif shape == (_RAM_BYTES,):
        pipeline = pipeline or "ram"
    elif len(shape) == 3 and {160, 3} < set(shape):
        pipeline = pipeline or "raw"
    if pipeline and pipeline != protocol.pipeline and not needs.builtin:
        instead = f", in place of {protocol.name}'s {protocol.pipeline}" * bool(protocol.pipeline)
        text = f"The agent's observations come from the {pipeline} pipeline{instead}."
        notes.append(choice("pipeline", text))
    return pipeline, frame_stack, notes


def check_starts_used(protocols: Sequence[Protocol], starts: PathLike | None) -> None:
    """Raise if a start set is given that no protocol would use."""
    if starts is not None and all(protocol.starts != "human" for protocol in protocols):
        remedy = f"Add ,starts=human to it, as in {protocols[0].name},starts=human."
        raise InputError("a start set is given, but the protocol uses none", remedy)


def _with_starts(task_env: AtariTaskEnv, starts: PathLike | None) -> AtariTaskEnv:
    name = task_env.protocol.name
    if starts is None:
        raise InputError(
            f"{name} begins from recorded starts, and DeepMind's were never published",
            f"Record a set with `rlgauge starts record {task_env.task}`,"
            f" and give it as {option('starts')}.",
        )
    path = Path(str(starts).replace("{game}", task_env.task))
    path = path / f"{task_env.task}.json" if path.is_dir() else path
    start_set = read_start_set(path)
    if start_set.game != task_env.task:
        remedy = f"Give {option('starts')} a folder with one GAME.json for each game."
        raise InputError(f"is a start set for {start_set.game}, not {task_env.task}", remedy, path)
    if task_env.protocol.start_set not in (None, "deepmind", start_set.label):
        cause = (
            f"is the start set {start_set.label}, but {name} names {task_env.protocol.start_set}"
        )
        raise InputError(cause, "Give that set, or leave start_set out.", path)
    used = f"{task_env.task}: the start set is {start_set.label}, played by {start_set.player}."
    return replace(
        task_env,
        protocol=replace(task_env.protocol, start_set=start_set.label),
        starts=start_set.starts,
        diagnostics=(*task_env.diagnostics, note("start-set", used), OWN_STARTS),
        inputs=((str(path), sha256_of(path)),),
    )
