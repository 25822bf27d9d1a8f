"""Read a Stable-Baselines3 model and its VecNormalize statistics, running no code of theirs."""

import base64
import inspect
import io
import json
import pickle
import re
import warnings
import zipfile
from dataclasses import dataclass, replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from rlgauge.evaluation.options import AgentOptions
from rlgauge.model.errors import InputError, MissingExtraError, unreadable
from rlgauge.model.options import option
from rlgauge.model.text import listing

_MOST_BYTES = 2_000_000_000
_NEEDED = ("policy_class", "observation_space", "action_space", "policy_kwargs")
_PLAIN_DATA = re.compile(
    r"numpy:(dtype|ndarray)|numpy\._?core\.(multiarray:(_reconstruct|scalar)|numeric:_frombuffer)"
    r"|collections:OrderedDict|builtins:(set|frozenset)|_codecs:encode"
)
# Playing needs no generator, optimiser or device, and of a wrapper only its numbers.
_NOT_NEEDED = re.compile(
    r"(numpy\.random|torch\.optim)\b.*|.*:(RMSpropTFLike|VecNormalize|RunningMeanStd)"
    r"|torch:device"
)
# A class in one of these packages is allowed if it derives from the class named beside it.
_CLASSES = (
    ("gymnasium.spaces", "gymnasium.spaces:Space"),
    ("torch.nn.modules.activation", "torch.nn:Module"),
    *(
        (package, f"stable_baselines3.common.{base}")
        for package in ("stable_baselines3", "sb3_contrib")
        for base in ("policies:BasePolicy", "torch_layers:BaseFeaturesExtractor")
    ),
)
_STATISTICS = re.compile(r"[-_]?vec[-_]?norm[a-z]*[-_]?", re.IGNORECASE)


class _Inert:
    """Stands in for an object that is not needed, and keeps its attributes."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        vars(self).update(state if isinstance(state, dict) else {})


class _AllowList(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        full = f"{module}:{name}"
        if _NOT_NEEDED.fullmatch(full):
            return type("Inert", (_Inert,), {})
        if _PLAIN_DATA.fullmatch(full):
            return super().find_class(module.replace("numpy.core", "numpy._core"), name)
        module = re.sub(r"^gym\.", "gymnasium.", module)  # the RL Zoo's models are that old
        for package, base in _CLASSES:
            if f"{module}.".startswith(f"{package}.") and name.isidentifier():
                found = getattr(import_module(module), name, None)
                home, _, base_name = base.partition(":")
                if isinstance(found, type) and issubclass(
                    found, getattr(import_module(home), base_name)
                ):
                    return found
        cause = f"needs {module}.{name}, and loading that could run any code"
        raise InputError(cause, f"If you trust its author, give {option('trust_model', True)}.")


def _unpickled(content: bytes, path: Path, options: AgentOptions) -> Any:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return (pickle.Unpickler if options.trust_model else _AllowList)(
                io.BytesIO(content)
            ).load()
    except InputError as error:
        raise InputError(error.cause, error.remedy, path) from None


@dataclass(frozen=True)
class Scaling:
    """What VecNormalize does to observations.

    Attributes:
        moments: The mean and variance, by key of the observation; under None if it has no keys.
    """

    moments: dict[str | None, tuple[Any, Any]]
    clip: float
    epsilon: float
    source: str

    @classmethod
    def of(cls, wrapper: Any, source: str) -> "Scaling":
        """That of a live or a stored VecNormalize."""
        found = wrapper.obs_rms if wrapper.norm_obs else {}
        parts = found if isinstance(found, dict) else {None: found}
        moments = {key: (part.mean.copy(), part.var.copy()) for key, part in parts.items()}
        return cls(moments, wrapper.clip_obs, wrapper.epsilon, source)

    def __call__(self, observation: Any) -> Any:
        """One observation, scaled."""
        if None in self.moments:
            return self._scaled(observation, None)
        return dict(observation) | {
            key: self._scaled(observation[key], key) for key in self.moments
        }

    def _scaled(self, values: Any, key: str | None) -> Any:
        mean, variance = self.moments[key]
        if mean.shape != np.shape(values):
            cause = f"is for observations of shape {mean.shape}, not {np.shape(values)}"
            raise InputError(cause, _name_statistics(), self.source)
        scaled = (values - mean) / np.sqrt(variance + self.epsilon)
        return np.clip(scaled, -self.clip, self.clip).astype(np.float32)


@dataclass(frozen=True)
class Sb3Model:
    """What playing needs of a model: not its environments or its replay buffer.

    Attributes:
        was_normalised: Whether it trained under VecNormalize; None if it does not show.
    """

    policy: Any
    was_normalised: bool | None = None
    scaling: Scaling | None = None

    @classmethod
    def of(cls, model: Any) -> "Sb3Model":
        """That of a live model, or of a bare policy."""
        wrapper = getattr(model, "_vec_normalize_env", None)
        scaling = None if wrapper is None else Scaling.of(wrapper, "the model's environment")
        shown = _was_normalised(getattr(model, "__dict__", {}))
        return cls(getattr(model, "policy", model), shown, scaling)


def _was_normalised(data: dict[str, Any]) -> bool | None:
    """An on-policy learner keeps an unscaled observation only under VecNormalize."""
    if "buffer_size" in data or not data.get("num_timesteps"):
        return None
    return data.get("_last_original_obs") is not None


def _name_statistics() -> str:
    return (
        f"Name its statistics with {option('vec_normalize')}, or give"
        f" {option('vec_normalize', 'none')} if its observations were not scaled."
    )


def statistics_file(model: Path | None, options: AgentOptions) -> Path | None:
    """The file that was named, or the one where the RL Zoo or a checkpoint callback leaves it."""
    if options.vec_normalize is not None:
        return None if options.vec_normalize.lower() == "none" else Path(options.vec_normalize)
    if model is None:
        return None
    folder, stem = model.parent, model.stem
    beside = {
        path: _STATISTICS.sub("_", path.stem).strip("_")
        for path in sorted(folder.glob("*.pkl"))
        if _STATISTICS.search(path.stem)
    }
    in_zoo = re.fullmatch(r"best_model|rl_model_\d+_steps", stem)
    for found in (
        [path for path, owner in beside.items() if owner == stem],
        [path for path in [folder / stem / "vecnormalize.pkl"] if path.is_file()],
        [
            path
            for path, owner in beside.items()
            if not (owner.endswith("_steps") or (folder / f"{owner}.zip").exists())
        ],
        sorted(folder.glob("*/vecnormalize.pkl")) if in_zoo else [],
    ):
        if len(found) > 1:
            cause = f"has several VecNormalize files beside it ({listing(found, most=3)})"
            raise InputError(cause, _name_statistics(), model)
        if found:
            return found[0]
    return None


def with_scaling(model: Sb3Model, path: Path | None, options: AgentOptions) -> Sb3Model:
    """The model with its statistics. Without them it would play, and score far too low."""
    if file := statistics_file(path, options):
        try:
            wrapper = _unpickled(file.read_bytes(), file, options)
        except OSError as error:
            raise unreadable(error, file) from None
        if not hasattr(wrapper, "clip_obs"):
            raise InputError("is not what VecNormalize.save writes", _name_statistics(), file)
        scaling = Scaling.of(wrapper, file.name)
        if scaling.moments and model.was_normalised is False and not options.vec_normalize:
            cause = f"was trained without VecNormalize, but has {file.name} beside it"
            raise InputError(cause, _name_statistics(), path)
        return replace(model, scaling=scaling)
    if options.vec_normalize:
        return replace(model, scaling=None)
    # Scaled pictures would be floats, so with bytes only the rewards were scaled.
    if model.was_normalised and not model.scaling and model.policy.observation_space.dtype != "u1":
        cause = "the model was trained under VecNormalize, whose statistics are not beside it"
        raise InputError(cause, _name_statistics(), path)
    return model


def read_model(path: Path, options: AgentOptions) -> Sb3Model:
    """Only the policy is rebuilt. Schedules and the rest of the pickled parts are never loaded."""
    not_a_model = InputError(
        "is not a Stable-Baselines3 model", "Give what model.save wrote.", path
    )
    if not zipfile.is_zipfile(path):
        raise not_a_model
    if find_spec("stable_baselines3") is None:
        cause = "A .zip model needs stable_baselines3, which this environment lacks"
        raise MissingExtraError(cause, "Run: pip install stable-baselines3")
    with zipfile.ZipFile(path) as archive:
        sizes = {item.filename: item.file_size for item in archive.infolist()}
        if sizes.get("data", 0) + sizes.get("policy.pth", 0) > _MOST_BYTES:
            raise InputError("unpacks to over 2 GB", "Load it yourself, and pass the model.", path)
        data = json.loads(archive.read("data")) if "data" in sizes else {}
        for key in _NEEDED:
            if isinstance(data.get(key), dict) and ":serialized:" in data[key]:
                data[key] = _unpickled(base64.b64decode(data[key][":serialized:"]), path, options)
        if "policy.pth" not in sizes or not isinstance(data.get("policy_class"), type):
            raise not_a_model
        packed = io.BytesIO(archive.read("policy.pth"))
    try:
        weights = import_module("torch").load(packed, "cpu", weights_only=True)
    except pickle.UnpicklingError:
        cause = "holds more than tensors in its weights, and loading those could run any code"
        raise InputError(cause, "Give what model.save wrote.", path) from None
    arguments = dict(data.get("policy_kwargs") or {})
    arguments.pop("device", None)
    if data.get("use_sde"):
        arguments["use_sde"] = True
    asks = inspect.signature(data["policy_class"]).parameters
    if "optimizer_class" in asks and not options.trust_model:
        arguments["optimizer_class"] = _Inert  # a real one takes PyTorch seconds to import
    # Only a policy that gradients do not train, such as ARS's, has no schedule.
    schedule = [lambda _: 0.0] if "lr_schedule" in asks or {"args", "kwargs"} & set(asks) else []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        spaces = data["observation_space"], data["action_space"]
        policy = data["policy_class"](*spaces, *schedule, **arguments)
    if "action_net.0.weight" in policy.state_dict():  # older ARS files name this layer otherwise
        weights = {re.sub(r"^action_net\.(?=\D)", "action_net.0.", k): weights[k] for k in weights}
    policy.load_state_dict(weights)
    return with_scaling(Sb3Model(policy, _was_normalised(data)), path, options)
