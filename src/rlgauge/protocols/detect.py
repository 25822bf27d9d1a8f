"""Read the protocol of a live Gymnasium environment from its wrappers."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from rlgauge.model.diagnostics import Diagnostic, warning
from rlgauge.model.errors import InputError
from rlgauge.model.protocol import Protocol

Fields = dict[str, Any]
_TRUSTED_PACKAGES = ("gymnasium", "stable_baselines3", "ale_py", "shimmy", "rlgauge", "builtins")


@dataclass(frozen=True)
class Layer:
    """One wrapper, or the environment inside them all.

    Attributes:
        names: Its class and that class's ancestors.
        get: Reads an attribute that a layer of this class is known to have.
        overrides: Which of `step` and `reset` are code that rlgauge does not know.
    """

    names: tuple[str, ...]
    get: Callable[[str], Any]
    overrides: frozenset[str] = frozenset()


def layers_of(env: Any) -> list[Layer]:
    """The layers of an environment, innermost first. A vector is represented by its first."""
    if not (hasattr(env, "step") and hasattr(env, "observation_space")):
        remedy = "Pass the environment itself, with all its wrappers."
        raise InputError(f"a {type(env).__name__} is not a Gymnasium environment", remedy)
    layers: list[Layer] = []
    while env is not None:
        # Wrappers forward unknown attributes inward, so only an object's own are trusted.
        own = vars(env)
        names = tuple(kind.__name__ for kind in type(env).__mro__)
        layers.append(Layer(names, partial(getattr, env), _overrides(type(env))))
        if "AsyncVectorEnv" in names or "SubprocVecEnv" in names:
            layers += _remote_layers(env)
            break
        env = own.get("env", own.get("venv", next(iter(own.get("envs", ())), None)))
    return layers[::-1]


def _overrides(kind: type) -> frozenset[str]:
    return frozenset(
        method
        for method in ("step", "reset")
        for ancestor in kind.__mro__
        if method in vars(ancestor)
        and ancestor.__module__.partition(".")[0] not in _TRUSTED_PACKAGES
    )


def _remote_layers(vector: Any) -> list[Layer]:
    """Asks by name: pickling the environment, or asking for what it lacks, kills the worker."""
    import gymnasium

    ask = vector.call if hasattr(vector, "call") else vector.env_method

    def get(name: str) -> Any:
        if not ask("has_wrapper_attr", name)[0]:
            raise AttributeError(name)
        return vector.get_attr(name)[0]

    # Gymnasium prints `<Outer<Inner<Core<id>>>>`, or `<Outer<Core instance>>` without an id.
    *wrappers, core = re.findall(r"<(\w+)(?=<| instance)", ask("__str__")[0]) or ["Env"]
    harmless = {*gymnasium.wrappers.__all__, "Monitor", "AtariWrapper", "Meter"}
    return [
        Layer((name,), get, frozenset(() if name in harmless else ("step", "reset")))
        for name in wrappers
    ] + [Layer((core,), get)]


@dataclass(frozen=True)
class Detection:
    """What an environment's wrappers say.

    Attributes:
        task: The game or the environment's id, if it has one.
        wrappers: Every layer's class, innermost first.
        diagnostics: What could not be told, and why.
    """

    protocol: Protocol
    task: str | None
    wrappers: tuple[str, ...]
    diagnostics: tuple[Diagnostic, ...]


def detect_protocol(env: Any) -> Protocol:
    """The protocol of a Gymnasium environment, a vector of them, or a Stable-Baselines3 VecEnv.

    Whatever an unknown wrapper could have changed is left unstated, as is the agent's epsilon.

    Example:
        >>> import gymnasium
        >>> detect_protocol(gymnasium.make("CartPole-v1")).cap_frames
        500
    """
    return detect(env).protocol


def detect(env: Any) -> Detection:
    """As `detect_protocol`, with the task and with what could not be told."""
    core, *wrappers = layers_of(env)
    found, task = _read_core(core, env)
    warnings: list[tuple[str, str]] = []
    for layer in wrappers:
        reader = next((_READERS[name] for name in layer.names if name in _READERS), None)
        try:
            if reader:
                warnings += [("wrapper-conflict", text) for text in [reader(layer, found)] if text]
                continue
            overrides = layer.overrides
        except AttributeError:
            overrides = frozenset(("step", "reset"))
        warnings += [("unknown-wrapper", x) for x in _forget(layer.names[0], overrides, found)]
    names = tuple(layer.names[0] for layer in (core, *wrappers))
    said = tuple(warning(code, text) for code, text in warnings)
    return Detection(Protocol(**found), task, names, said)


def _forget(wrapper: str, overrides: frozenset[str], found: Fields) -> list[str]:
    """Unstate the defaults that an unknown wrapper is most likely there to change."""
    doubted = []
    if "step" in overrides and found.get("action_repeat") == 1:
        doubted += ["action_repeat", "frame_pooling"]
    if "reset" in overrides and found.get("starts") == "none":
        doubted += ["starts", "press_fire"]
    doubted = [name for name in doubted if found.pop(name, None) is not None]
    if not overrides:
        return []
    effect = f"so {', '.join(doubted)} cannot be told" if doubted else "and is taken to be neutral"
    return [f"The wrapper {wrapper} is unknown to rlgauge, {effect}."]


def _read_core(core: Layer, env: Any) -> tuple[Fields, str | None]:
    if "AtariProtocolEnv" in core.names:
        return core.get("protocol").stated(), core.get("game")
    if "AtariEnv" in core.names:
        settings = core.get("_ezpickle_kwargs")
        return _emulator(settings), settings["game"]
    try:
        spec = core.get("spec")
    except AttributeError:
        spec = None
    if "AtariVectorEnv" in core.names:
        # It keeps its settings only in the specification that `gymnasium.make_vec` attaches.
        return (_native_vector(core, spec.kwargs), spec.kwargs["game"]) if spec else ({}, None)
    space = getattr(env, "single_observation_space", env.observation_space)
    found: Fields = {"action_repeat": 1, "observation": _observation(space)}
    if spec is not None and spec.version is not None:
        found["env_version"] = f"v{spec.version}"
    return found, spec.id if spec else None


def _observation(space: Any) -> str | None:
    parts = getattr(space, "spaces", None)
    if parts is not None:
        kinds = {
            _observation(part) for part in (parts.values() if hasattr(parts, "values") else parts)
        }
        return kinds.pop() if len(kinds) == 1 else None
    shape = getattr(space, "shape", None)
    if shape is None:
        return None
    has_height_and_width = sum(size >= 16 for size in shape) >= 2
    is_picture = has_height_and_width and (str(space.dtype) == "uint8" or len(shape) >= 3)
    return "pixels" if is_picture else "states"


def _emulator(settings: Fields) -> Fields:
    skip = settings["frameskip"]
    low, high = (skip[0], skip[1] - 1) if isinstance(skip, tuple) else (skip, skip)
    full = settings["full_action_space"] or settings.get("continuous")
    return {
        "game_mode": _unusual_mode(settings["game"], settings.get("mode")),
        "difficulty": settings.get("difficulty") or None,
        "starts": "none",
        "sticky_actions": float(settings["repeat_action_probability"]),
        "cap_frames": settings["max_num_frames_per_episode"] or 0,
        "cap_counts_start": True,
        "idle_cap_frames": 0,
        "action_set": "full" if full else "minimal",
        "action_repeat": low,
        "action_repeat_max": high if high > low else None,
        "life_loss": "ignored",
        "press_fire": "never",
        "repair_rollover": False,
        "frame_pooling": "none",
        "pipeline": {"rgb": "raw", "ram": "ram"}.get(settings.get("obs_type", "")),
        "training_rewards": "raw",
        "training_life_loss": "ignored",
    }


def _unusual_mode(game: str, mode: int | None) -> int | None:
    """The default mode is the first that a game has, which is not always 0."""
    if mode is None:
        return None
    from ale_py import ALEInterface, roms

    emulator = ALEInterface()
    emulator.loadROM(str(roms.get_rom_path(game)))
    return None if mode == emulator.getAvailableModes()[0] else mode


def _native_vector(core: Layer, given: Fields) -> Fields:
    from inspect import signature

    parameters = signature(core.get("__class__")).parameters
    settings = {name: parameter.default for name, parameter in parameters.items()} | given
    found = _emulator(settings) | {
        "cap_counts_start": False,
        "frame_pooling": "max" if settings["maxpool"] else "none",
        "press_fire": "episode" if settings["use_fire_reset"] else "never",
        "training_rewards": "clipped" if settings["reward_clipping"] else "raw",
        "pipeline": "dopamine" if _is_84(settings["img_height"], settings["img_width"]) else None,
    }
    if not settings["grayscale"]:
        found["pipeline"] = None
    if settings["life_loss_info"]:
        found["training_life_loss"] = "terminal"
    if settings["episodic_life"]:
        found |= {"life_loss": "terminal", "training_life_loss": "terminal"}
    if settings["noop_max"] > 1:
        found |= {"starts": "noop", "noop_min": 0, "noop_max": settings["noop_max"] - 1}
        found |= {"noop_unit": "frames", "score_counts_start": False}
    return found


def _is_84(*sizes: int) -> bool:
    return all(size == 84 for size in sizes)


def _repeat(found: Fields, times: int) -> str | None:
    """Multiply the frames per step; warn if frames were being skipped already."""
    inner = found.get("action_repeat")
    if inner is None:
        return None
    for name in ("action_repeat", "action_repeat_max"):
        if found.get(name):
            found[name] *= times
    if inner > 1 and times > 1:
        return (
            f"Frames are skipped twice ({inner} inside, {times} outside), so each step is"
            f" {found['action_repeat']} frames. Make the inner environment with frameskip=1."
        )
    return None


def _noops(found: Fields, most: int) -> None:
    if most > 0:
        unit = {1: "frames", None: None}.get(found.get("action_repeat"), "steps")
        found.update(starts="noop", noop_min=1, noop_max=most, noop_unit=unit)


def _atari_preprocessing(layer: Layer, found: Fields) -> str | None:
    _noops(found, layer.get("noop_max"))
    skip = layer.get("frame_skip")
    standard = layer.get("grayscale_obs") and _is_84(*layer.get("screen_size"))
    found.update(
        score_counts_start=False,
        frame_pooling="max" if skip > 1 else "none",
        pipeline="gymnasium" if standard else None,
    )
    if layer.get("terminal_on_life_loss"):
        # Unlike Stable-Baselines3's wrapper, this one starts a new game after a lost life.
        found.update(life_loss="terminal", training_life_loss="terminal")
    return _repeat(found, skip)


def _max_and_skip(layer: Layer, found: Fields) -> str | None:
    skip = layer.get("_skip")
    if "frame_pooling" in found and skip > 1:
        found["frame_pooling"] = "max"
    return _repeat(found, skip)


def _noop_reset(layer: Layer, found: Fields) -> None:
    _noops(found, layer.get("noop_max"))


def _sticky(layer: Layer, found: Fields) -> str | None:
    name = (
        "action_repeat_probability"
        if "StickyActionEnv" in layer.names
        else "repeat_action_probability"
    )
    chance = float(layer.get(name))
    if found.get("sticky_actions") or found.get("action_repeat") != 1:
        found["sticky_actions"] = None
        return (
            f"{layer.names[0]} repeats whole steps, or adds to the emulator's own sticky actions,"
            " which is not a chance per frame; sticky_actions is left unstated."
        )
    found["sticky_actions"] = chance
    return None


def _time_limit(layer: Layer, found: Fields) -> None:
    if found.get("action_repeat") is None or found.get("action_repeat_max"):
        found["cap_frames"] = None
        return
    frames = layer.get("_max_episode_steps") * found["action_repeat"]
    if not 0 < (found.get("cap_frames") or 0) <= frames:
        found["cap_frames"] = frames
        if "starts" in found:
            # Outside the wrapper that plays the no-ops, it never sees them.
            found["cap_counts_start"] = found["starts"] == "none"


def _fire(layer: Layer, found: Fields) -> None:
    each_life = (
        found.get("training_life_loss") == "terminal" and found.get("life_loss") != "terminal"
    )
    found["press_fire"] = "life" if each_life else "episode"


def _warp(layer: Layer, found: Fields) -> None:
    found["pipeline"] = "sb3" if _is_84(layer.get("width"), layer.get("height")) else None


def _sets(**values: Any) -> Callable[[Layer, Fields], None]:
    return lambda layer, found: found.update(values)


def _normalised(layer: Layer, found: Fields) -> None:
    if layer.get("norm_reward"):
        found["training_rewards"] = None


_READERS: dict[str, Callable[[Layer, Fields], str | None]] = {
    "AtariPreprocessing": _atari_preprocessing,
    "MaxAndSkipEnv": _max_and_skip,
    "MaxAndSkipObservation": _max_and_skip,
    "NoopResetEnv": _noop_reset,
    "StickyActionEnv": _sticky,
    "StickyAction": _sticky,
    "TimeLimit": _time_limit,
    "FireResetEnv": _fire,
    "WarpFrame": _warp,
    "EpisodicLifeEnv": _sets(training_life_loss="terminal"),
    "ClipRewardEnv": _sets(training_rewards="clipped"),
    "RepeatAction": lambda layer, found: _repeat(found, layer.get("num_repeats")),
    "VecNormalize": _normalised,
    "ClipReward": lambda layer, found: found.update(training_rewards=_clip_kind(layer)),
    "RewardWrapper": _sets(training_rewards=None),
    "NormalizeReward": _sets(training_rewards=None),
    "ResizeObservation": _sets(pipeline=None),
    "GrayscaleObservation": _sets(pipeline=None),
}


def _clip_kind(layer: Layer) -> str | None:
    bounds = layer.get("_saved_kwargs")
    return "clipped" if (bounds.get("min_reward"), bounds.get("max_reward")) == (-1, 1) else None
