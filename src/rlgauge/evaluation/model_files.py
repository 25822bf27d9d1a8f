"""Agents from ONNX files and from Stable-Baselines3."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from rlgauge.evaluation.options import AgentOptions
from rlgauge.evaluation.task_env import Agent, Briefing, Needs, Policy
from rlgauge.model.diagnostics import choice
from rlgauge.model.errors import InputError, MissingExtraError, require_extra
from rlgauge.model.options import option

_ONNX_TYPES = {
    "tensor(uint8)": np.uint8,
    "tensor(int32)": np.int32,
    "tensor(int64)": np.int64,
    "tensor(float16)": np.float16,
    "tensor(float)": np.float32,
    "tensor(double)": np.float64,
}


def load_file(path: Path, options: AgentOptions) -> Agent:
    """The agent in an .onnx or .zip file."""
    if path.suffix.lower() == ".onnx":
        return OnnxAgent(path, options)
    return Sb3Agent(_sb3_policy(path), options)


def _fitted(observation: Any, shape: tuple[int | None, ...] | None) -> Any:
    """The observation, with its channels moved if the model wants them at the other end."""
    if shape is None or not hasattr(observation, "shape"):
        return observation
    views = [observation]
    if observation.ndim == 3:
        views += [np.moveaxis(observation, 0, -1), np.moveaxis(observation, -1, 0)]
    for view in views:
        if view.ndim == len(shape) and all(
            wanted in (None, size) for wanted, size in zip(shape, view.shape, strict=True)
        ):
            return view
    raise wrong_shape(shape, observation.shape)


def wrong_shape(wanted: tuple[int | None, ...], given: tuple[int, ...]) -> InputError:
    """The error for a model that was made for other observations."""
    wants, gets = (" x ".join(str(size or "any") for size in shape) for shape in (wanted, given))
    return InputError(
        f"the model's input has the shape {wants}, but observations have {gets}",
        f"Check that it was made for this task. For Atari, choose {option('pipeline')}, or"
        " prepare raw screens yourself in a Python agent.",
    )


class OnnxAgent(Agent):
    """The first input is the observation, and the first output the action or each one's value.

    Further inputs are recurrent state: zero at the start, then the last outputs, in order.
    """

    def __init__(self, path: Path, options: AgentOptions) -> None:
        require_extra("atari", "An ONNX agent", "onnxruntime")
        import onnxruntime

        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = settings.inter_op_num_threads = 1
        settings.log_severity_level = 4  # its errors are raised as well as logged
        self._session = onnxruntime.InferenceSession(
            str(path), settings, providers=["CPUExecutionProvider"]
        )
        self._options = options
        self._input, *self._states = self._session.get_inputs()
        outputs = self._session.get_outputs()
        if len(outputs) <= len(self._states):
            remedy = "Give it one input, or one more output for each input that is state."
            raise InputError("has inputs that nothing can fill", remedy, path)
        for item in (self._input, *self._states):
            if item.type not in _ONNX_TYPES:
                raise InputError(f"has an input of {item.type}", "Export it with floats.", path)
        self._dtype = np.dtype(_ONNX_TYPES[self._input.type])
        gives_values = np.dtype(_ONNX_TYPES.get(outputs[0].type, np.int64)).kind == "f"
        width = _sizes(outputs[0].shape)[-1] if gives_values and outputs[0].shape else None
        self.needs = Needs(
            pipeline=self._session.get_modelmeta().custom_metadata_map.get("pipeline"),
            input_shape=_sizes(self._input.shape[1:]) or None,
            n_actions=width if width and width > 1 else None,
        )
        if options.scale_pixels and self._dtype.kind != "f":
            raise InputError("takes whole numbers", f"Leave out {option('scale_pixels')}.", path)
        if options.sample_actions and not gives_values:
            raise InputError(
                "chooses its own actions", f"Leave out {option('sample_actions')}.", path
            )
        if self._dtype.kind == "f" and len(self._input.shape) > 3 and not options.scale_pixels:
            text = "The model takes floats, and got pixels from 0 to 255."
            scale = choice("pixel-scale", text, f"For 0 to 1: {option('scale_pixels', True)}.")
            self.needs = replace(self.needs, diagnostics=(scale,))

    def begin(self, briefing: Briefing) -> Policy:
        generator = np.random.default_rng(briefing.seed)
        if briefing.n_actions is None and self._options.sample_actions:
            raise InputError(
                "these actions are not discrete", f"Leave out {option('sample_actions')}."
            )
        feed = {
            state.name: np.zeros([n or 1 for n in _sizes(state.shape)], _ONNX_TYPES[state.type])
            for state in self._states
        }

        def policy(observation: Any, last_action: Any, last_reward: float) -> Any:
            fitted = _fitted(np.asarray(observation), self.needs.input_shape)
            batch = np.ascontiguousarray(fitted[np.newaxis], self._dtype)
            feed[self._input.name] = batch / 255 if self._options.scale_pixels else batch
            outputs = self._session.run(None, feed)
            for state, value in zip(reversed(self._states), reversed(outputs), strict=False):
                feed[state.name] = value
            answer = outputs[0][0] if outputs[0].ndim else outputs[0]
            if briefing.n_actions is None or answer.dtype.kind != "f" or answer.size == 1:
                return answer
            return self._choose(answer, briefing.n_actions, generator)

        return policy

    def _choose(self, values: Any, n_actions: int, generator: np.random.Generator) -> Any:
        if values.shape != (n_actions,):
            cause = f"the model gives values of shape {values.shape} for {n_actions} actions"
            raise InputError(cause, "Check the game, and the protocol's action_set.")
        if np.isnan(values).any():
            raise InputError("the model gives NaN as an action's value", "Check its weights.")
        if self._options.sample_actions:
            # The largest of logits plus Gumbel noise is a draw from their softmax.
            values = values + generator.gumbel(size=n_actions)
        return values.argmax()


def _sizes(shape: list[Any]) -> tuple[int | None, ...]:
    return tuple(size if isinstance(size, int) and size > 0 else None for size in shape)


def _sb3_policy(path: Path) -> Any:
    """Only the policy is rebuilt: that needs no algorithm's name and allocates no replay buffer."""
    try:
        from stable_baselines3.common.save_util import load_from_zip_file
    except ImportError:
        cause = "A .zip model needs stable_baselines3, which this environment lacks"
        raise MissingExtraError(cause, "Run: pip install stable-baselines3") from None

    # Schedules are pickled functions, which often fail to load and are not needed to play.
    unused = dict.fromkeys(("learning_rate", "lr_schedule", "clip_range", "exploration_schedule"))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        data, weights, _ = load_from_zip_file(path, device="cpu", custom_objects=unused)
    if not data or "policy_class" not in data or "policy" not in weights:
        raise InputError("is not a Stable-Baselines3 model", "Give what model.save wrote.", path)
    arguments = dict(data.get("policy_kwargs") or {})
    if data.get("use_sde"):
        arguments["use_sde"] = True
    policy = data["policy_class"](
        data["observation_space"], data["action_space"], lambda _: 0.0, **arguments
    )
    policy.load_state_dict(weights["policy"])
    return policy


class Sb3Agent(Agent):
    """A Stable-Baselines3 policy, recurrent or not."""

    def __init__(self, policy: Any, options: AgentOptions) -> None:
        if options.scale_pixels:
            raise InputError(
                "Stable-Baselines3 scales pixels itself", f"Leave out {option('scale_pixels')}."
            )
        self._policy = policy
        self._deterministic = not options.sample_actions
        count = getattr(policy.action_space, "n", None)
        self.needs = Needs(
            usual_pipeline="sb3",
            input_shape=policy.observation_space.shape or None,
            n_actions=None if count is None else int(count),
        )

    def begin(self, briefing: Briefing) -> Policy:
        if self.needs.n_actions != briefing.n_actions:
            own, given = (n or "continuous" for n in (self.needs.n_actions, briefing.n_actions))
            cause = f"the model has {own} actions, and the task has {given}"
            raise InputError(cause, "Check that it was made for this task.")
        state = None

        def policy(observation: Any, last_action: Any, last_reward: float) -> Any:
            nonlocal state
            action, state = self._policy.predict(
                _fitted(observation, self.needs.input_shape),
                state=state,
                episode_start=np.array([state is None]),
                deterministic=self._deterministic,
            )
            return action

        return policy
