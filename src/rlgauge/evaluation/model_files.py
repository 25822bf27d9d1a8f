"""Agents from ONNX files and from Stable-Baselines3."""

import re
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from rlgauge.evaluation.options import AgentOptions
from rlgauge.evaluation.sb3_files import Sb3Model, read_model, statistics_file
from rlgauge.evaluation.task_env import Agent, Briefing, Needs, Turn, batched, derive_seed
from rlgauge.model.diagnostics import choice, warning
from rlgauge.model.errors import InputError, require_extra
from rlgauge.model.options import option

# A tensor's `location` in protobuf, up to the length of its value; parsing would need `onnx`.
_EXTERNAL_WEIGHTS = re.compile(rb"\n\x08location\x12([\x80-\xff]?[\x00-\x7f])")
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
    return Sb3Agent(read_model(path, options), options)


def companions(path: Path, options: AgentOptions) -> list[Path]:
    """The other files that decide how a model plays: its external weights, or its statistics."""
    if path.suffix.lower() != ".onnx":
        return [file] if (file := statistics_file(path, options)) else []
    content = path.read_bytes()
    names = set()
    for found in _EXTERNAL_WEIGHTS.finditer(content):
        length = found[1][0] % 128 + 128 * sum(found[1][1:])
        names.add(content[found.end() : found.end() + length].decode(errors="replace"))
    return [path.parent / name for name in sorted(names) if (path.parent / name).is_file()]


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
        # Each state's batch axis is the one named as the observation's, or its only free one.
        self._axes = [_batch_axis(state.shape, self._input.shape[:1]) for state in self._states]
        if _sizes(self._input.shape[:1]) != (None,) or None in self._axes:
            text = "The model takes a fixed batch, so it played one episode at a time."
            fixed = warning("unbatched", text, "Export it with a dynamic batch axis.")
            self.needs = replace(self.needs, unbatchable=fixed)

    def begin(self, briefing: Briefing) -> tuple[list[Any], int | None, np.random.Generator]:
        if briefing.n_actions is None and self._options.sample_actions:
            remedy = f"Leave out {option('sample_actions')}."
            raise InputError("these actions are not discrete", remedy)
        states = [
            np.zeros([n or 1 for n in _sizes(state.shape)], _ONNX_TYPES[state.type])
            for state in self._states
        ]
        return states, briefing.n_actions, np.random.default_rng(briefing.seed)

    def act(self, turns: Sequence[Turn]) -> Any:
        memories, count = [turn[0] for turn in turns], len(turns)
        rows = [_fitted(np.asarray(turn[1]), self.needs.input_shape) for turn in turns]
        batch = np.ascontiguousarray(batched(rows), self._dtype)
        feed = {self._input.name: batch / 255 if self._options.scale_pixels else batch}
        for index, (state, axis) in enumerate(zip(self._states, self._axes, strict=True)):
            parts = [memory[0][index] for memory in memories]
            feed[state.name] = np.concatenate(parts, axis) if count > 1 else parts[0]
        outputs = self._session.run(None, feed)
        for index, axis in enumerate(self._axes):
            value = outputs[index - len(self._axes)]
            parts = np.split(value, count, axis or 0) if count > 1 else [value]
            for memory, part in zip(memories, parts, strict=True):
                memory[0][index] = part
        answers = np.atleast_1d(outputs[0])[: 1 if count == 1 else None]
        if len(answers) != count:
            cause = f"the model gives {len(answers)} answers for a batch of {count}"
            raise InputError(cause, f"Leave out {option('batch')}.")
        if memories[0][1] is None or answers.dtype.kind != "f" or answers.size == count:
            return answers
        return [self._choose(row, *m[1:]) for row, m in zip(answers, memories, strict=True)]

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


def _batch_axis(shape: list[Any], batch: list[Any]) -> int | None:
    free = [axis for axis, size in enumerate(_sizes(shape)) if size is None]
    found = free if len(free) == 1 else [axis for axis in free if [shape[axis]] == batch]
    return found[0] if len(found) == 1 else None


def _sizes(shape: list[Any]) -> tuple[int | None, ...]:
    return tuple(size if isinstance(size, int) and size > 0 else None for size in shape)


class Sb3Agent(Agent):
    """A Stable-Baselines3 policy, recurrent or not."""

    def __init__(self, model: Sb3Model, options: AgentOptions) -> None:
        if options.scale_pixels:
            remedy = f"Leave out {option('scale_pixels')}."
            raise InputError("Stable-Baselines3 scales pixels itself", remedy)
        self._policy = policy = model.policy
        self._scaling = model.scaling if model.scaling and model.scaling.moments else None
        self._samples = options.sample_actions
        self._state_shape = getattr(policy, "lstm_hidden_state_shape", None)
        count = getattr(policy.action_space, "n", None)
        # Its own draws come from one generator for the whole batch, so these are made here.
        self._draws = bool(
            self._samples
            and type(getattr(policy, "action_dist", None)).__name__ == "CategoricalDistribution"
            and not self._state_shape
        )
        text = "This model's episodes would depend on one another, so it played one at a time."
        shares = hasattr(policy, "obs_to_tensor") and (self._draws or not self._samples)
        scaled = f"Observations are scaled by {self._scaling.source}." if self._scaling else ""
        self.needs = Needs(
            usual_pipeline="sb3",
            input_shape=policy.observation_space.shape or None,
            n_actions=None if count is None else int(count),
            unbatchable=None if shares else warning("unbatched", text),
            diagnostics=(choice("vec-normalize", scaled),) if scaled else (),
        )

    def begin(self, briefing: Briefing) -> list[Any]:
        """The memory holds the recurrent state, or the generator of its draws."""
        if self.needs.n_actions != briefing.n_actions:
            own, given = (n or "continuous" for n in (self.needs.n_actions, briefing.n_actions))
            cause = f"the model has {own} actions, and the task has {given}"
            raise InputError(cause, "Check that it was made for this task.")
        if self._draws:
            seed = derive_seed(briefing.episode_seed, "global")
            return [import_module("torch").Generator().manual_seed(seed)]
        return [(np.zeros(self._state_shape, np.float32),) * 2 if self._state_shape else None]

    def act(self, turns: Sequence[Turn]) -> Any:
        memories = [turn[0] for turn in turns]
        rows = [_fitted(turn[1], self.needs.input_shape) for turn in turns]
        rows = list(map(self._scaling, rows)) if self._scaling else rows
        if self._draws:
            return self._drawn(batched(rows), [memory[0] for memory in memories])
        state, alone = memories[0][0], len(turns) == 1
        if self._state_shape:
            state = tuple(np.concatenate([m[0][part] for m in memories], 1) for part in (0, 1))
        actions, state = self._policy.predict(
            rows[0] if alone else batched(rows),
            state=state,
            episode_start=np.full(len(turns), state is None),
            deterministic=not self._samples,
        )
        for row, memory in enumerate(memories):
            memory[0] = [part[:, row : row + 1] for part in state] if self._state_shape else state
        return [actions] if alone else actions

    def _drawn(self, observations: Any, generators: Sequence[Any]) -> list[Any]:
        torch = import_module("torch")
        self._policy.set_training_mode(False)
        with torch.no_grad():
            found = self._policy.get_distribution(self._policy.obs_to_tensor(observations)[0])
        return [
            torch.multinomial(chances, 1, True, generator=generator).numpy()[0]
            for chances, generator in zip(found.distribution.probs.cpu(), generators, strict=True)
        ]
