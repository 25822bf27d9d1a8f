"""What the runner needs of a simulator, what a simulator needs of an agent, and their seeds."""

# ruff: noqa: NPY002

import hashlib
import random
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from rlgauge.model.diagnostics import Diagnostic
from rlgauge.model.errors import RlgaugeError
from rlgauge.model.protocol import Protocol
from rlgauge.storage.evaluation_folder import Ending

Pixels = NDArray[np.uint8]
Turn = tuple[Any, Any, Any, float]
"""What one episode asks of its agent: its memory, an observation, the last action and reward."""
Viewer = Callable[[Pixels, float], None]
"""Takes an RGB picture and the seconds of play that it stands for."""


class EpisodeError(RlgaugeError):
    """An episode could not be finished: the agent raised or hung, or its worker kept dying."""


@dataclass(frozen=True, kw_only=True)
class Briefing:
    """What an agent may know before an episode.

    Attributes:
        n_actions: How many actions there are, or None if they are not discrete.
    """

    task: str
    episode_seed: int
    n_actions: int | None
    action_space: Any = None

    @property
    def seed(self) -> int:
        """For the agent's own draws; below 2**32."""
        return derive_seed(self.episode_seed, "agent")


@dataclass(frozen=True, kw_only=True)
class Needs:
    """What an agent says about itself; None where it says nothing.

    Attributes:
        builtin: `random` and `noop` have no policy: each simulator plays them in its own way.
        usual_pipeline: The pipeline that its kind of file suggests.
        input_shape: Of one observation, without the batch; None for a free dimension.
        adapts_to_actions: Whether it asks how many actions there are.
        unbatchable: Says why episodes cannot share its calls, if they cannot.
    """

    builtin: Literal["random", "noop"] | None = None
    pipeline: str | None = None
    usual_pipeline: str | None = None
    frame_stack: int | None = None
    input_shape: tuple[int | None, ...] | None = None
    action_set: str | None = None
    n_actions: int | None = None
    adapts_to_actions: bool = False
    unbatchable: Diagnostic | None = None
    diagnostics: tuple[Diagnostic, ...] = ()


@dataclass
class Agent:
    """Something that plays. A built-in one has only its needs."""

    needs: Needs

    def begin(self, briefing: Briefing) -> Any:
        """The memory of a new episode, which comes back with each of its turns."""

    def act(self, turns: Sequence[Turn]) -> Any:
        """One action for each turn. The turns are of different episodes of one task."""


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """How an episode went. The fields are those of a stored `Episode`."""

    score: float
    frames: int
    agent_steps: int
    ending: Ending
    trajectory: str
    start_frames: int = 0
    rollovers: int = 0


Playing = Generator[Turn, Any, Outcome]
"""An episode under way: it yields a turn, is sent the action, and at last returns its outcome."""


@dataclass(frozen=True, kw_only=True)
class TaskEnv(ABC):
    """One task under one protocol. It is pickled for each episode, so it holds only settings.

    Attributes:
        protocol: As it will be played, with a name and with `episodes` or `evaluation_frames`.
        engine: The simulator and its version; a folder is not resumed under another.
        inputs: The name and SHA-256 of each file behind it.
    """

    task: str
    protocol: Protocol
    engine: str
    diagnostics: tuple[Diagnostic, ...] = ()
    inputs: tuple[tuple[str, str], ...] = ()

    @abstractmethod
    def play(self, agent: Agent, episode: int, seed: int, viewer: Viewer | None = None) -> Playing:
        """Play one episode, which must depend on nothing but these arguments.

        Others may be under way beside it. Errors need not name the task or the episode.
        """


def batched(rows: Sequence[Any]) -> Any:
    """Observations, actions or rewards as one array, or as a dictionary of them."""
    if type(rows[0]) is np.ndarray and len(rows) == 1:
        return rows[0][np.newaxis]
    if isinstance(rows[0], Mapping):
        return {key: batched([row[key] for row in rows]) for key in rows[0]}
    return np.stack(rows)


def derive_seed(*parts: object) -> int:
    """A seed below 2**32 that depends only on `parts`, on every platform and version."""
    digest = hashlib.sha256("/".join(map(str, parts)).encode()).digest()
    return int.from_bytes(digest[:4], "big")


def seed_globals(seed: int) -> None:
    """Seed Python's, NumPy's and PyTorch's own generators. PyTorch is never imported for this."""
    random.seed(seed)
    np.random.seed(seed)
    torch: Any = sys.modules.get("torch")
    if torch:
        torch.default_generator.manual_seed(seed)
        if torch.cuda.is_initialized():
            torch.cuda.manual_seed_all(seed)
        # Sums are rounded differently on another number of threads.
        torch.set_num_threads(1)


@contextmanager
def borrowed_globals(seed: int) -> Iterator[None]:
    """Seed them for a while, then give the caller's back, so that its training is not touched."""
    torch: Any = sys.modules.get("torch")
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        if torch:
            devices = range(torch.cuda.device_count()) if torch.cuda.is_initialized() else []
            stack.enter_context(torch.random.fork_rng(devices))
            stack.callback(torch.set_num_threads, torch.get_num_threads())
        seed_globals(seed)
        yield
