"""Start sets: points in a game, stored as the joystick's position in each frame since reset."""

import hashlib
import json
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

from rlgauge.model.diagnostics import warning
from rlgauge.model.errors import InputError, VersionError, unreadable
from rlgauge.storage.files import PathLike, write_atomically

FORMAT = "rlgauge-starts"
FORMAT_VERSION = 1
_RUN = r"(1[0-7]|[0-9])\*[1-9][0-9]{0,7}"
OWN_STARTS = warning(
    "own-starts",
    "Scores from recorded starts are not comparable with published human-start scores, or with"
    " their reference scores: DeepMind's starts were never released.",
)


@dataclass(frozen=True)
class Start:
    """One point.

    Attributes:
        actions: Runs such as `0*12 3*4`: one of the emulator's 18 actions, times its frames.
        ram_sha256: Of the console's RAM after the last of them.
    """

    actions: Annotated[str, Field(pattern=f"^{_RUN}( {_RUN})*$")]
    ram_sha256: str

    @property
    def runs(self) -> list[tuple[int, int]]:
        """Each action with its frames."""
        pairs = (run.split("*") for run in self.actions.split())
        return [(int(action), int(frames)) for action, frames in pairs]

    @property
    def frames(self) -> int:
        """Its length."""
        return sum(frames for _, frames in self.runs)


def encode_actions(actions: bytes) -> str:
    """One action a frame, as runs."""
    return " ".join(f"{action}*{len(list(run))}" for action, run in groupby(actions))


@dataclass(frozen=True, kw_only=True)
class StartSet:
    """The starts of one game.

    Attributes:
        player: `keyboard`, or the agent that played.
        engine: The emulator that they were recorded on.
    """

    name: str
    game: str
    player: str
    engine: str
    starts: Annotated[tuple[Start, ...], Field(min_length=1)]

    @property
    def checksum(self) -> str:
        """The SHA-256 of the game and its starts."""
        lines = [self.game, *(f"{start.actions} {start.ram_sha256}" for start in self.starts)]
        return hashlib.sha256("\n".join(lines).encode()).hexdigest()

    @property
    def label(self) -> str:
        """How results name the set."""
        return f"{self.name}@{self.checksum[:12]}"


_START_SET = TypeAdapter(StartSet)


def write_start_set(path: PathLike, start_set: StartSet) -> None:
    """Write the set as JSON."""
    whole = {"format": FORMAT, "version": FORMAT_VERSION, "checksum": start_set.checksum}
    whole |= _START_SET.dump_python(start_set, mode="json")
    write_atomically(path, json.dumps(whole, indent=1) + "\n")


def read_start_set(path: PathLike) -> StartSet:
    """Read a set, and check it against its checksum."""
    remedy = "Record one with `rlgauge starts record`."
    try:
        whole = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise unreadable(error, path, remedy) from None
    except ValueError:
        whole = None
    if not isinstance(whole, dict) or whole.get("format") != FORMAT:
        raise InputError("is not a start set", remedy, path)
    if whole.get("version") != FORMAT_VERSION:
        raise VersionError(repr(whole.get("version")), FORMAT_VERSION, path)
    try:
        start_set = _START_SET.validate_python(whole)
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"]))
        raise InputError(f"is damaged at {place}", "Restore the file.", path) from None
    if start_set.checksum != whole.get("checksum"):
        raise InputError("does not match its checksum", "Restore the file.", path)
    return start_set
