"""The pieces that subclass Stable-Baselines3. Imported only once the user has imported it."""

import sys
from time import monotonic
from typing import Any, Unpack

from stable_baselines3.common import vec_env
from stable_baselines3.common.callbacks import BaseCallback

from rlgauge.storage.files import PathLike
from rlgauge.training.channel import Metered, MeterOptions, check_request
from rlgauge.training.vector_counters import count_vector


class VecMeter(Metered, vec_env.VecEnvWrapper):
    """What `VectorMeter` makes of a `VecEnv`."""

    def __init__(
        self,
        env: vec_env.VecEnv,
        folder: PathLike,
        *,
        algorithm: str,
        seed: int | str,
        **options: Unpack[MeterOptions],
    ) -> None:
        vec_env.VecEnvWrapper.__init__(self, env)
        self._counter = count_vector(env.unwrapped, check_request(folder, algorithm, seed, options))
        self._join(self._counter.channel)

    def reset(self) -> Any:
        """Reset every environment."""
        return self.venv.reset()

    def step_async(self, actions: Any) -> None:
        """Start a step."""
        if monotonic() >= self._recorder.due:
            self._channel.beat()
        self.venv.step_async(actions)

    def step_wait(self) -> Any:
        """Finish a step."""
        return self.venv.step_wait()

    def close(self) -> None:
        """End the log, and close the environments."""
        self._stop(sys.exception())
        self.venv.close()


class _ModelPolicy:
    """A model as a policy, with the training run's observation scaling and its own memory."""

    def __init__(self, model: Any, deterministic: bool) -> None:
        self._model = model
        self._deterministic = deterministic
        self._state = None

    def reset(self) -> None:
        self._state = None

    def __call__(self, observation: Any) -> Any:
        if (scaling := self._model.get_vec_normalize_env()) is not None:
            observation = scaling.normalize_obs(observation)
        action, self._state = self._model.predict(
            observation, self._state, deterministic=self._deterministic
        )
        return action


class EvaluationCallback(BaseCallback):
    """Drives an `Evaluator` from `model.learn`."""

    def __init__(self, evaluator: Any, deterministic: bool) -> None:
        super().__init__()
        self._evaluator = evaluator
        self._deterministic = deterministic

    def _on_training_start(self) -> None:
        self._policy = _ModelPolicy(self.model, self._deterministic)
        self._evaluator.step(self._policy)

    def _on_step(self) -> bool:
        before = self._evaluator.evaluated_at
        stop = self._evaluator.step(self._policy)
        if self._evaluator.evaluated_at != before:
            self.logger.record("rlgauge/score", self._evaluator.score)
            self.logger.record("rlgauge/frames", self._evaluator.evaluated_at)
        return not stop

    def _on_training_end(self) -> None:
        self._evaluator.evaluate(self._policy)
