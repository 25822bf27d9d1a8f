"""One game on the emulator, played frame by frame under a protocol."""

import hashlib
import math
from functools import cache
from importlib.metadata import version
from pathlib import Path
from random import Random
from typing import Any

from rlgauge.evaluation.atari.screens import Screens
from rlgauge.model.errors import InputError, UnknownNameError
from rlgauge.model.protocol import Protocol
from rlgauge.storage.evaluation_folder import Ending
from rlgauge.storage.start_set import Start

FRAMES_PER_SECOND = 60
ALL_ACTIONS = tuple(range(18))
NOOP, FIRE = 0, 1
_ROLLOVER_BELOW = -900_000  # no game's real penalty comes near this


@cache
def engine() -> str:
    """The emulator and its version."""
    return f"ale-py {version('ale-py')}"


class Console:
    """An emulator with one game loaded. Loading is slow, so it serves many episodes.

    Attributes:
        screens: Kept for later episodes, by their settings.
    """

    def __init__(
        self,
        game: str,
        colour_averaging: bool = False,
        game_mode: int | None = None,
        difficulty: int | None = None,
    ) -> None:
        from ale_py import ALEInterface, LoggerMode, roms

        ALEInterface.setLoggerMode(LoggerMode.Error)
        self.ale: Any = ALEInterface()
        self.ale.setInt("random_seed", 1)
        # The emulator cannot be reseeded for each episode, so stickiness is drawn outside it.
        self.ale.setFloat("repeat_action_probability", 0.0)
        self.ale.setBool("color_averaging", colour_averaging)
        self.ale.loadROM(Path(str(roms.get_rom_path(game))))
        for name, value, known, choose in (
            ("game_mode", game_mode, self.ale.getAvailableModes, self.ale.setMode),
            ("difficulty", difficulty, self.ale.getAvailableDifficulties, self.ale.setDifficulty),
        ):
            if value is not None:
                if value not in known():
                    raise UnknownNameError(f"{name} of {game}", str(value), map(str, known()))
                choose(value)
        self.screens: dict[object, Screens] = {}
        self.minimal_actions = tuple(action.value for action in self.ale.getMinimalActionSet())
        self._loaded = self.ale.cloneState()

    def reset(self) -> None:
        """Start a game. A reset alone would carry state over from the last one in ten games."""
        self.ale.restoreState(self._loaded)
        self.ale.reset_game()

    def actions(self, action_set: str | None) -> tuple[int, ...]:
        """The emulator's action for each index."""
        return ALL_ACTIONS if action_set == "full" else self.minimal_actions

    def ram_sha256(self) -> str:
        """The checksum of the game's state."""
        return hashlib.sha256(self.ale.getRAM().tobytes()).hexdigest()


class Game:
    """One episode, from its start to its ending.

    Attributes:
        executed: The action of each frame, the start's included.
        score: The game's own points.
        ending: Why it ended; None while it goes on.
    """

    def __init__(
        self,
        console: Console,
        protocol: Protocol,
        seed: int,
        screens: Screens | None = None,
        start: Start | None = None,
    ) -> None:
        self.executed = bytearray()
        self.score = 0
        self.rollovers = 0
        self.ending: Ending | None = None
        self._console = console
        self._ale = console.ale
        self._protocol = protocol
        self._screens = screens
        # Python's generator is used for its speed, and because its draws never change.
        self._draw_sticky = Random(f"{seed}/sticky").random
        self._draw_length = Random(f"{seed}/length").random
        self._held = NOOP
        self._begin(start, Random(f"{seed}/start").random())
        self.start_frames = len(self.executed)
        offset = 0 if protocol.cap_counts_start else self.start_frames
        self._cap = offset + protocol.cap_frames if protocol.cap_frames else math.inf
        self._idle_frames = protocol.idle_cap_frames or math.inf
        self._deadline = min(self._cap, self.start_frames + self._idle_frames)
        self._lives = self._ale.lives()
        if self._cap <= self.start_frames:
            cause = f"the start alone takes {self.start_frames} frames, which fills the cap"
            raise InputError(cause, "Raise cap_frames, or use shorter starts.")
        if screens:
            screens.forget()
            screens.grab()
            screens.restart()
        if protocol.press_fire in ("episode", "life"):
            self._press_fire()

    def _begin(self, start: Start | None, draw: float) -> None:
        protocol = self._protocol
        self._console.reset()
        runs = start.runs if start else []
        if protocol.starts == "noop":
            fewest, most = protocol.noop_min or 0, protocol.noop_max or 0
            frames_each = (protocol.action_repeat or 1) if protocol.noop_unit == "steps" else 1
            runs = [(NOOP, frames_each * (fewest + int(draw * (most - fewest + 1))))]
        points = 0
        for self._held, frames in runs:
            points += sum(self._ale.act(self._held) for _ in range(frames))
            self.executed += bytes([self._held]) * frames
        if start and self._console.ram_sha256() != start.ram_sha256:
            cause = f"a recorded start does not replay to its checksum on {engine()}"
            raise InputError(cause, "Use the emulator it was recorded on, or record it again.")
        if self._ale.game_over():
            raise InputError("the game was over before the start ended", "Use shorter starts.")
        self.score = points if protocol.score_counts_start else 0

    def _press_fire(self) -> None:
        """As Stable-Baselines3 does: a step of FIRE, then one of the next action."""
        actions = self._console.actions(self._protocol.action_set)
        if FIRE in actions:
            for action in actions[1:3]:
                if not self.ending:
                    self.step(action)

    def lost_life(self) -> bool:
        """Whether a life, other than the last, was lost since this was last asked."""
        before, self._lives = self._lives, self._ale.lives()
        return bool(0 < self._lives < before)

    def next_life(self) -> None:
        """Go on after a lost life."""
        if self._protocol.press_fire == "life":
            self.step(NOOP)
            self._press_fire()
        if self._screens and self._protocol.pipeline != "dqn-zoo":  # which keeps its stack
            self._screens.restart()

    def step(self, action: int) -> int:
        """Hold one of the emulator's actions for a step, and return the points."""
        protocol, screens, ale, executed = self._protocol, self._screens, self._ale, self.executed
        frames = protocol.action_repeat or 1
        if protocol.action_repeat_max:
            frames += int(self._draw_length() * (protocol.action_repeat_max - frames + 1))
        sticky, one_life = protocol.sticky_actions, protocol.life_loss == "terminal"
        grabbed = screens.frames_needed if screens else 0
        points = 0
        for left in range(frames, 0, -1):
            if not sticky or self._draw_sticky() >= sticky:
                self._held = action
            reward = ale.act(self._held)
            executed.append(self._held)
            if reward:
                points += self._repaired(reward)
                self._deadline = min(self._cap, len(executed) + self._idle_frames)
            if ale.game_over():
                self.ending = "game-over"
            elif one_life and self._lost_any_life():
                self.ending = "life-lost"
            elif len(executed) >= self._deadline:
                self.ending = "cap" if len(executed) >= self._cap else "idle"
            if screens and (left <= grabbed or self.ending):
                if left > 1:
                    screens.forget()
                screens.grab()
            if self.ending:
                break
        self.score += points
        return points

    def _lost_any_life(self) -> bool:
        before, self._lives = self._lives, self._ale.lives()
        return bool(self._lives < before)

    def _repaired(self, reward: int) -> int:
        if reward >= _ROLLOVER_BELOW:
            return reward
        self.rollovers += 1
        # The counter wrapped at the next power of ten: a million in most games.
        wrapped_at: int = 10 ** len(str(-reward - 1))
        return reward + wrapped_at if self._protocol.repair_rollover else reward
