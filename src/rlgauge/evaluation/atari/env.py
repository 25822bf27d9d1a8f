"""A protocol as a Gymnasium environment, to train on what will be evaluated."""

import math
from collections.abc import Callable
from typing import Any

import gymnasium

from rlgauge.evaluation.atari.game import FRAMES_PER_SECOND, Console, Game
from rlgauge.evaluation.atari.task_env import AtariTaskEnv
from rlgauge.evaluation.task_env import Pixels, derive_seed
from rlgauge.model.errors import InputError

REWARD_SCALES: dict[str, Callable[[float], float]] = {
    "raw": float,
    "clipped": lambda reward: float(max(-1, min(1, reward))),
    "log": lambda reward: math.copysign(math.log1p(abs(reward)), reward),
}


class AtariProtocolEnv(gymnasium.Env[Pixels, Any]):
    """An Atari game under a protocol. `rlgauge.make_env` makes one.

    `info` holds the game's `score` and `episode_frames` so far, the step's `raw_reward`, `lives`,
    and `ending`, which is empty until the game itself is over or cut.

    Attributes:
        game: The ROM's id.
        protocol: As played.
    """

    def __init__(self, task_env: AtariTaskEnv, render_mode: str | None = None) -> None:
        self.game = task_env.task
        self.protocol = task_env.protocol
        self.render_mode = render_mode
        steps_per_second = FRAMES_PER_SECOND / (task_env.protocol.action_repeat or 1)
        self.metadata = {"render_modes": ["rgb_array"], "render_fps": round(steps_per_second)}
        self._task_env = task_env
        self._console = Console(*task_env.console_settings)
        self.ale = self._console.ale
        screens = task_env.screens(self._console)
        assert screens
        self._screens = screens
        self._actions = self._console.actions(task_env.protocol.action_set)
        self._scale = REWARD_SCALES[task_env.protocol.training_rewards or "raw"]
        self.action_space = gymnasium.spaces.Discrete(len(self._actions))
        first = screens.observe()
        self.observation_space = gymnasium.spaces.Box(0, 255, first.shape, first.dtype.type)
        self._current: Game | None = None
        self._between_lives = False
        self._seed: int | None = None
        self._episode = 0
        self._earlier_frames = 0

    def __reduce__(self) -> tuple[Any, ...]:
        # The emulator cannot be pickled; as with Gymnasium's own, a copy starts afresh.
        return type(self), (self._task_env, self.render_mode)

    @property
    def frames(self) -> int:
        """Every frame emulated so far, those of the starts included."""
        return self._earlier_frames + (len(self._current.executed) if self._current else 0)

    @property
    def score(self) -> float:
        """The game's own points so far, over all its lives."""
        return float(self._current.score if self._current else 0)

    @property
    def game_over(self) -> bool:
        """Whether the game has ended or been cut, which a lost life in training does not do."""
        return bool(self._current and self._current.ending)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Pixels, dict[str, Any]]:
        """Start a game; or, after a lost life that ended a training episode, go on with it."""
        super().reset(seed=seed)
        game = self._current if self._between_lives and seed is None else None
        self._between_lives = False
        if game:
            game.next_life()
        if game is None or game.ending:
            game = self._new_game(seed)
        return self._screens.observe(), self._info(game, 0)

    def _new_game(self, seed: int | None) -> Game:
        self._episode += 1
        if seed is not None or self._seed is None:
            self._seed = int(self.np_random.integers(2**32)) if seed is None else seed
            self._episode = 0
        self._earlier_frames, self._current = self.frames, None
        episode_seed = derive_seed(self._seed, self.game, self._episode)
        self._current = self._task_env.new_game(
            self._console, self._screens, self._episode, episode_seed
        )
        return self._current

    def step(self, action: Any) -> tuple[Pixels, float, bool, bool, dict[str, Any]]:
        """Play one agent step. The protocol's epsilon is the learner's to apply."""
        game = self._current
        if game is None or game.ending or self._between_lives:
            raise gymnasium.error.ResetNeeded("The episode is over or not begun: call reset.")
        if not (0 <= action < len(self._actions) and action == int(action)):
            remedy = f"{self.game} takes a whole number from 0 to {len(self._actions) - 1}."
            raise InputError(f"the action {action} is out of range", remedy)
        before = game.score
        game.step(self._actions[int(action)])
        if not game.ending and game.lost_life():
            self._between_lives = self.protocol.training_life_loss == "terminal"
            if not self._between_lives and self.protocol.press_fire == "life":
                game.next_life()
        points = game.score - before
        terminated = self._between_lives or game.ending in ("game-over", "life-lost")
        truncated = game.ending in ("cap", "idle")
        info = self._info(game, points)
        return self._screens.observe(), self._scale(points), terminated, truncated, info

    def _info(self, game: Game, points: int) -> dict[str, Any]:
        return {
            "score": self.score,
            "raw_reward": float(points),
            "episode_frames": len(game.executed),
            "lives": self.ale.lives(),
            "ending": game.ending or "",
        }

    def render(self) -> Any:
        """The RGB screen, if the environment was made with `render_mode="rgb_array"`."""
        return self.ale.getScreenRGB() if self.render_mode else None
