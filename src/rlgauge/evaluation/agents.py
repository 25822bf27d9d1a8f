"""Agents as the user names them, in a form that travels to workers and loads there."""

import importlib
import importlib.util
import inspect
import pickle
import secrets
import sys
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache, reduce
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

import numpy as np

from rlgauge.evaluation import model_files
from rlgauge.evaluation.options import AgentOptions
from rlgauge.evaluation.task_env import Agent, Briefing, Needs, Policy, derive_seed, seed_globals
from rlgauge.model.errors import InputError, RlgaugeError, UnknownNameError, nearest, unreadable
from rlgauge.model.options import option
from rlgauge.storage.files import sha256_of

MODEL_SUFFIXES = (".onnx", ".zip")
_BUILTINS = ("random", "noop")
_DECLARED = {"pipeline": str, "frame_stack": int, "action_set": str, "input_shape": tuple}
_THIS_PROCESS = secrets.token_hex(8)
_imported_for_run: dict[str, str] = {}
_FORMS = (
    "An agent is random, noop, an .onnx file, a Stable-Baselines3 .zip file,"
    " or module:name for a Python callable."
)


class Parcel:
    """A Python object on its way to workers: pickled once, and unpickled once in each."""

    def __init__(self, content: Any, key: str = "", packed: bytes | None = None) -> None:
        self._content = content
        self._key = key or secrets.token_hex(8)
        self._packed = packed

    def open(self) -> Any:
        """The object."""
        if self._content is None and self._packed:
            self._content = pickle.loads(self._packed)
        return self._content

    def __reduce__(self) -> tuple[Any, ...]:
        import cloudpickle

        self._packed = self._packed or cloudpickle.dumps(self._content)
        return Parcel, (None, self._key, self._packed)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Parcel) and other._key == self._key

    def __hash__(self) -> int:
        return hash(self._key)


@dataclass(frozen=True, kw_only=True)
class AgentSource:
    """Where an agent comes from.

    Attributes:
        folder: The user's working folder, against which names are resolved in workers too.
        caller: Stands for the process that was asked to evaluate.
    """

    kind: Literal["builtin", "file", "module", "object"]
    name: str
    options: AgentOptions = field(default_factory=AgentOptions)
    sha256: str | None = None
    folder: str = ""
    parcel: Parcel | None = None
    caller: str = _THIS_PROCESS

    def source_sha256(self) -> str | None:
        """The hash of the module that defines a Python agent."""
        if self.kind != "module":
            return None
        file = getattr(_import(self.name.rpartition(":")[0], self.folder), "__file__", None)
        return sha256_of(file) if file and Path(file).is_file() else None


def _is_sb3(agent: Any) -> bool:
    return hasattr(agent, "predict") and hasattr(agent, "observation_space")


def agent_source(agent: Any, options: AgentOptions) -> AgentSource:
    """Recognise what the user gave as an agent, without loading it."""
    if not isinstance(agent, str | Path):
        if not (callable(agent) or _is_sb3(agent)):
            raise InputError(f"a {type(agent).__name__} cannot play", _FORMS)
        name = getattr(agent, "__name__", type(agent).__name__).strip("<>")
        # A Stable-Baselines3 model also holds its environments and replay buffer.
        player = getattr(agent, "policy", agent) if _is_sb3(agent) else agent
        return AgentSource(kind="object", name=name, options=options, parcel=Parcel(player))
    name, folder = str(agent), str(Path.cwd())
    if name in _BUILTINS:
        return AgentSource(kind="builtin", name=name)
    if name.lower().endswith(MODEL_SUFFIXES):
        try:
            sha256 = sha256_of(name)
        except OSError as error:
            raise unreadable(error, name) from None
        return AgentSource(kind="file", name=name, options=options, sha256=sha256, folder=folder)
    module, _, attribute = name.rpartition(":")
    if module and all(part.isidentifier() for part in attribute.split(".")):
        return AgentSource(kind="module", name=name, options=options, folder=folder)
    if Path(name).suffix:
        raise InputError("is not a kind of file that can play", _FORMS, name)
    closest = nearest(name, _BUILTINS)
    offer = f"Did you mean {closest!r}? " if closest else ""
    raise InputError(f"unknown agent {name!r}", offer + _FORMS)


@lru_cache(maxsize=2)
def load_agent(source: AgentSource, run: str = "") -> Agent:
    """The agent. It is kept between the episodes of one `run`, and loaded anew for the next."""
    try:
        if source.kind == "builtin":
            return _Builtin(Needs(builtin="random" if source.name == "random" else "noop"))
        if source.kind == "file":
            return model_files.load_file(_checked_path(source), source.options)
        if source.kind == "module" and source.caller != _THIS_PROCESS:
            _refresh(source, run)
        found = source.parcel.open() if source.parcel else find_named(source.name, source.folder)
        if _is_sb3(found):
            return model_files.Sb3Agent(getattr(found, "policy", found), source.options)
        if source.options.sample_actions or source.options.scale_pixels:
            cause = f"{option('sample_actions')} and {option('scale_pixels')} are for model files"
            raise InputError(cause, "Do that in the agent itself.", source.name)
        return _PythonAgent(found, source.name)
    except RlgaugeError:
        raise
    except (Exception, SystemExit) as error:
        cause = f"cannot be loaded: {describe_failure(error)}"
        raise InputError(cause, "Mend the agent.", source.name) from error


def _refresh(source: AgentSource, run: str) -> None:
    """A cluster's worker outlives a run, and must not play last run's code or weights."""
    name = source.name.rpartition(":")[0]
    if _imported_for_run.setdefault(name, run) != run:
        _imported_for_run[name] = run
        sys.modules.pop(_import(name, source.folder).__name__, None)


def describe_failure(error: BaseException) -> str:
    """An exception in one line, with the innermost place outside rlgauge and other libraries."""
    frames = traceback.extract_tb(error.__traceback__)
    hidden = (str(Path(__file__).parents[1]), sys.base_prefix + "/lib", "<frozen")
    own = [
        f for f in frames if "site-packages" not in f.filename and not f.filename.startswith(hidden)
    ]
    place = f" (at {own[-1].filename}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {' '.join(str(error).split())}".rstrip(": ") + place


def _checked_path(source: AgentSource) -> Path:
    path = Path(source.folder, source.name)
    if not path.is_file() or sha256_of(path) != source.sha256:
        remedy = "Leave it alone while it is evaluated. On a cluster, keep it on a shared disk."
        raise InputError("is missing on a worker, or has changed since the start", remedy, path)
    return path


def _import(module: str, folder: str) -> ModuleType:
    path = Path(folder, module)
    home = str(path.parent) if module.endswith(".py") else folder
    if home not in sys.path:
        sys.path.insert(0, home)
    importlib.invalidate_caches()
    if not module.endswith(".py"):
        try:
            return importlib.import_module(module)
        except ModuleNotFoundError as error:
            if not f"{module}.".startswith(f"{error.name}."):
                raise
            remedy = "Run the command in its folder, install it, or write path/to/file.py:name."
            raise InputError(f"there is no module {module!r}", remedy) from None
    if not path.is_file():
        raise InputError("there is no such file", "Check the path.", module)
    # Named after its contents, so that an edit is seen.
    name = f"{path.stem}_{derive_seed(path, sha256_of(path))}"
    spec = importlib.util.spec_from_file_location(name, path)
    if name not in sys.modules and spec and spec.loader:
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def find_named(name: str, folder: str) -> Any:
    """What `module:name` or `file.py:name` refers to."""
    module_name, _, attribute = name.rpartition(":")
    module = _import(module_name, folder)
    try:
        return reduce(getattr, attribute.split("."), module)
    except AttributeError:
        public = [key for key, value in vars(module).items() if callable(value) and key[0] != "_"]
        raise UnknownNameError("name", attribute, public, module_name) from None


class _Builtin(Agent):
    def __init__(self, needs: Needs) -> None:
        self.needs = needs

    def begin(self, briefing: Briefing) -> Policy:
        raise NotImplementedError("each simulator plays the built-in agents itself")


def _parameters(function: Callable[..., Any] | None) -> set[str]:
    try:
        return set(inspect.signature(function).parameters) if function else set()
    except (TypeError, ValueError):
        return set()


def _call_with(function: Callable[..., Any], briefing: Briefing) -> Any:
    """Pass only what the function asks for by name."""
    offered = {
        "game": briefing.task,
        "task": briefing.task,
        "seed": briefing.seed,
        "n_actions": briefing.n_actions,
        "action_space": briefing.action_space,
    }
    return function(**{name: offered[name] for name in _parameters(function) & offered.keys()})


def batched(observation: Any) -> Any:
    """A batch of one. Larger batches would let rounding flip near-ties between actions."""
    if isinstance(observation, Mapping):
        return {key: batched(part) for key, part in observation.items()}
    return np.asarray(observation)[np.newaxis]


class _PythonAgent(Agent):
    """A callable, or a class of them. A class without `reset` is made anew for each episode."""

    def __init__(self, target: Any, name: str) -> None:
        if not callable(target):
            raise InputError(f"is a {type(target).__name__}, which cannot be called", _FORMS, name)
        self._target = target
        self._made: tuple[tuple[str, int | None], Any] | None = None
        asks = _parameters(getattr(target, "reset", None))
        if inspect.isclass(target):
            asks |= _parameters(target)
        for attribute, kind in _DECLARED.items():
            if not isinstance(value := getattr(target, attribute, None), kind | None):
                cause = f"its {attribute} is a {type(value).__name__}, not a {kind.__name__}"
                raise InputError(cause, "rlgauge reads that attribute: mend or rename it.", name)
        declared: dict[str, Any] = {key: getattr(target, key, None) for key in _DECLARED}
        self.needs = Needs(
            **declared,
            adapts_to_actions=bool(asks & {"n_actions", "action_space"}),
        )

    def _player(self, briefing: Briefing) -> Any:
        if not inspect.isclass(self._target):
            return self._target
        key = (briefing.task, briefing.n_actions)
        reusable = hasattr(self._target, "reset") and "seed" not in _parameters(self._target)
        if not (reusable and self._made and self._made[0] == key):
            # Only a worker's first episode builds a reusable agent, so what it draws, such as
            # initial weights, must neither depend on that episode nor shift its draws.
            seed_globals(0 if reusable else briefing.seed)
            self._made = key, _call_with(self._target, briefing)
        player = self._made[1]
        for name in _DECLARED:
            if getattr(player, name, None) != getattr(self.needs, name):
                cause = f"the agent sets {name} on its instance, which is too late to be used"
                raise InputError(cause, "Make it an attribute of the class.")
        return player

    def begin(self, briefing: Briefing) -> Policy:
        player = self._player(briefing)
        seed_globals(derive_seed(briefing.seed, "global"))
        if hasattr(player, "reset"):
            _call_with(player.reset, briefing)
        history = _parameters(player) & {"last_action", "last_reward"}

        def policy(observation: Any, last_action: Any, last_reward: float) -> Any:
            if not history:
                return _only_action(player(batched(observation)))
            known = {"last_action": last_action, "last_reward": last_reward}
            asked = {name: batched(known[name]) for name in history}
            return _only_action(player(batched(observation), **asked))

        return policy


def _only_action(returned: Any) -> Any:
    if hasattr(returned, "detach"):
        returned = returned.detach().cpu()
    actions = np.asarray(returned)
    if actions.dtype.kind not in "iuf" or actions.shape[:1] not in ((), (1,)):
        what = f"an array of shape {actions.shape}" if actions.ndim else repr(returned)
        remedy = "Return one action for each observation in the batch."
        raise InputError(f"the agent returned {what} for a batch of 1 observation", remedy)
    return actions[0] if actions.ndim else actions[()]
