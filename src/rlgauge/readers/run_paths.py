"""Which run a file belongs to, going by its path or by the user's pattern."""

import re
from itertools import product

from rlgauge.model.errors import InputError, UnknownNameError
from rlgauge.model.options import option
from rlgauge.readers.fields import IDENTITY_ROLES
from rlgauge.readers.library import any_library
from rlgauge.readers.trace import Parts

_ANY_SEED = "(?:[^/]+?)"
_SUFFIX = re.compile(
    r"\.(csv|tsv|tab|dat|txt|log|json|jsonl|ndjson|parquet|pq|xlsx|xlsm|npy|npz|pkl)$",
    re.IGNORECASE,
)
# Names that say what kind of log a file or folder holds, and nothing of whose it is.
_KIND_WORD = (
    r"progress|results?|metrics?|scores?|eval|evaluations?|train|training|test|testing|val|history"
    r"|logs?|returns?|rewards?|stats|statistics|learning|curves?|episodes?|episodic|ep|scalars"
    r"|data|output|summary|avg|average|mean|total|smoothed|moving|ma|loss|losses|lengths?|final"
    r"|res|win|success|rates?"
)
_KIND_OF_FILE = re.compile(
    rf"(?:(?:{_KIND_WORD})[-_. ]?){{1,6}}|log_\d+|(\d+\.){{0,2}}monitor|monitor\.csv"
    r"|.*\.tfevents\..*|wandb-history",
    re.IGNORECASE,
)
_NUMBERED_KIND = re.compile(
    rf"(?:(?:{_KIND_WORD})[-_. ]?){{1,6}}((?:seed|run)?[-_]?\d+)", re.IGNORECASE
)
_KIND_OF_FOLDER = re.compile(
    r"tb|tb_logs?|tensorboard|tensorboard_logs?|summary|summaries|events|logs?|monitors?|files"
    r"|train|training|eval|evaluation|validation|metrics|\.hydra|\.summary|checkpoint[-_]\d+"
    r"|progress|results?|data|csv|stats|(eval|evaluation|train|training|monitor)[-_](logs?|results?)",
    re.IGNORECASE,
)
_KIND_IN_NAME = re.compile(
    r"(\.\d+)?[-_. ](eval|train|monitor|progress|evaluations)$|^(eval|train)[-_]"
    r"|(?:(?<=[-_]\d)|(?<=[-_]\d\d))[-_](scores?|returns?|rewards?|results?|logs?|metrics)$",
    re.IGNORECASE,
)


_NAMES_NO_RUN = re.compile(
    rf"(?<![^\W_])(?!final)(?:{_KIND_WORD}|tb|tensorboard|events|summaries|monitors?|csv|json|runs"
    r"|evals|updates|outputs|models?|checkpoints|metric|curve)(?![^\W_])",
    re.IGNORECASE,
)


def without_kinds(name: str) -> str:
    """`ppo_seed1_eval_log` is `ppo_seed1`, and `training_curves` is nothing."""
    return re.sub(r"([-_. ])[-_. ]+", r"\1", _NAMES_NO_RUN.sub("", name)).strip("-_. ")


def metric_name(parts: Parts) -> str | None:
    """For a file of MLflow's store, the metric that it holds."""
    for index in range(len(parts) - 2, 0, -1):
        if parts[index] == "metrics" and re.fullmatch(r"[0-9a-f]{32}", parts[index - 1]):
            return "/".join(parts[index + 1 :])
    return None


def is_plain_folder(name: str) -> bool:
    """Whether the name says only what kind of log is inside, as `tb` does."""
    return bool(_KIND_OF_FOLDER.fullmatch(name) or any_library("folders").fullmatch(name))


def folder_place(folder: Parts) -> Parts:
    """The folder without closing steps such as `tb/` or `eval/`."""
    # Sample Factory numbers its policies within .summary/.
    while len(folder) > 2 and (is_plain_folder(folder[-1]) or folder[-2] == ".summary"):
        folder = folder[:-1]
    return folder


def place_of(parts: Parts) -> Parts:
    """The path that stands for a file's run. Files with one place are views of one run."""
    if metric := metric_name(parts):
        return parts[: -len(metric.split("/")) - 1]
    stem = _SUFFIX.sub("", parts[-1])
    if _KIND_OF_FILE.fullmatch(stem) and len(parts) > 1:
        return folder_place(parts[:-1])
    if numbered := _NUMBERED_KIND.fullmatch(stem):
        return (*parts[:-1], numbered[1])
    bare = _KIND_IN_NAME.sub("", _KIND_IN_NAME.sub("", stem))  # as in ppo_1_results_train
    return (*parts[:-1], bare or stem)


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
                raise UnknownNameError("field", name, IDENTITY_ROLES, option("pattern"))
            elif name in seen:
                pieces.append(f"(?P={name})")
            else:
                seen.add(name)
                # A task is the likeliest to hold the separator itself, as ms_pacman does.
                body = {"seed": _ANY_SEED, "task": "[^/]+", "algorithm": "[^/]+?"}[name]
                pieces.append(f"(?P<{name}>{body})")
        if not seen:
            remedy = "Write it as {algorithm}/{task}/seed{seed}."
            raise InputError(f"{typed!r} has no field", remedy, option("pattern"))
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
