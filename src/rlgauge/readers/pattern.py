"""Names read from a path by the user's `--pattern`."""

import re
from itertools import product

from rlgauge.model.errors import InputError, UnknownNameError
from rlgauge.readers.fields import IDENTITY_ROLES
from rlgauge.readers.places import Parts

_ANY_SEED = "(?:[^/]+?)"


class Pattern:
    """A user's `{algorithm}/{task}/seed{seed}`, in which `*` is anything within one name."""

    def __init__(self, typed: str) -> None:
        text = typed.replace("\\", "/").removeprefix("./").strip("/")
        pieces, seen = [], set()
        for piece in re.split(r"(\{[^{}/]*\}|\*+)", text):
            name = piece[1:-1].strip().lower()
            if piece.startswith("*"):
                pieces.append("[^/]*?")
            elif not (piece.startswith("{") and piece.endswith("}")):
                pieces.append(re.escape(piece))
            elif name not in IDENTITY_ROLES:
                raise UnknownNameError("field", name, IDENTITY_ROLES, "--pattern")
            elif name in seen:
                pieces.append(f"(?P={name})")
            else:
                seen.add(name)
                # A task is the likeliest to hold the separator itself, as ms_pacman does.
                body = {"seed": _ANY_SEED, "task": "[^/]+", "algorithm": "[^/]+?"}[name]
                pieces.append(f"(?P<{name}>{body})")
        if not seen:
            remedy = "Write it as {algorithm}/{task}/seed{seed}."
            raise InputError(f"{typed!r} has no field", remedy, "--pattern")
        loose = "".join(pieces)
        # A numeric seed comes first, so that ppo_v2_3 is seed 3 of ppo_v2.
        self._regexes = [
            re.compile(r, re.IGNORECASE) for r in (loose.replace(_ANY_SEED, r"\d+"), loose)
        ]
        self._depth = text.count("/") + 1

    def match(self, paths: list[Parts], root: int) -> dict[str, str] | None:
        """The fields, from just inside the folder named or else from as near the file as fits."""
        depth = self._depth
        starts = [root + 1, *range(max(map(len, paths)) - depth, max(root - depth, -1), -1)]
        for regex, start, parts in product(self._regexes, starts, paths):
            window = parts[start : start + depth]
            if len(window) == depth and (found := regex.fullmatch("/".join(window))):
                return dict(found.groupdict())
        return None
