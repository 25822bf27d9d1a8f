"""Give each series its algorithm, task and seed."""

from unicodedata import normalize

from rlgauge.model.errors import InputError, UnknownNameError, nearest
from rlgauge.model.groups import grouped
from rlgauge.model.remarks import Remark, Remarks
from rlgauge.model.text import listing
from rlgauge.readers.configs import Config, Configs
from rlgauge.readers.guesses import Guess, guess_names, path_of, shared_start
from rlgauge.readers.options import Settings
from rlgauge.readers.pattern import Pattern
from rlgauge.readers.segments import names_algorithm
from rlgauge.readers.selection import is_same_name
from rlgauge.readers.trace import Trace

UNNAMED = "unnamed"
_FROM_PATH = "names were taken from the paths; --pattern, --algorithm and --task say them outright"
_MOST_SETTINGS = 4


def name_traces(
    traces: list[Trace], configs: Configs, settings: Settings, remarks: Remarks
) -> list[Trace]:
    """Names come from `--pattern`, the file, its config, its path and the flags, in that order.

    Notes go on each series, so that they are given only for those that are selected.
    """
    if settings.pattern:
        traces = _by_pattern(traces, Pattern(settings.pattern), remarks)
    found = {trace: configs.of(trace.place) for trace in traces}
    deleted = [t for t in traces if found[t].values.get("lifecycle_stage") == "deleted"]
    for trace in deleted if len(deleted) < len(traces) else ():
        remarks.warn(trace.source, "runs left out that MLflow marks as deleted", 1)
        traces.remove(trace)
    for trace in traces:
        config = found[trace]
        trace.warnings += tuple(
            f"the run's {name} cannot be read, and was not used" for name in config.unreadable
        )
        trace.task = trace.task or config.get("task")
        if trace.label is None:
            trace.seed = trace.seed or config.get("seed")
    guesses = guess_names(traces)
    for trace, guess in guesses.items():
        if trace.task is None and guess.task:
            trace.notes += (_FROM_PATH,)
        trace.task, trace.seed = trace.task or guess.task, trace.seed or guess.seed
        if config_repeat := found[trace].action_repeat(trace.task or ""):
            trace.action_repeat = trace.action_repeat or config_repeat
    nameless = [trace for trace in traces if trace.algorithm is None]
    origins = _name_algorithms(nameless, guesses, found)
    _one_spelling(traces)
    if not _rename(nameless, traces, settings, remarks):
        for trace, note in origins.items():
            trace.notes += (note,)
    for trace in traces:
        if trace.task is None and len(settings.tasks) > 1:
            raise InputError(
                "nothing names its task", "Give one --task, or --pattern.", trace.source
            )
        trace.task = trace.task or next(iter(settings.tasks), UNNAMED)
    return traces


def _by_pattern(traces: list[Trace], pattern: Pattern, remarks: Remarks) -> list[Trace]:
    kept = []
    for trace in traces:
        if names := pattern.match([path_of(trace), trace.parts], trace.root):
            trace.name(names)
            kept.append(trace)
        else:
            remarks.warn(trace.source, "left out, as --pattern does not fit the path")
    if not kept:
        remedy = "Write it as the path looks, with {algorithm}, {task}, {seed} and *."
        raise InputError("--pattern does not fit this path, or any other", remedy, traces[0].source)
    return kept


def _name_algorithms(
    traces: list[Trace], guesses: dict[Trace, Guess], configs: dict[Trace, Config]
) -> dict[Trace, str]:
    """Runs share a name only if nothing but their task and seed tells them apart.

    Returns:
        For each series, a note of where its name is from.
    """
    origins = {}
    every = [tuple(guesses[trace].rests) for trace in traces]
    shared = shared_start(set(every))
    known = [rest for rest in shared if names_algorithm(rest)][-1:]
    is_opaque = len(grouped(traces, lambda t: (tuple(guesses[t].rests), t.task))) == len(traces)
    for trace in traces:
        rests = guesses[trace].rests[len(shared) :]
        if not any(map(names_algorithm, rests)):
            rests = known + rests if rests or known else shared[-1:]
        name, stated = "/".join(rests), configs[trace].get("algorithm")
        if stated and (not name or (is_opaque and not names_algorithm(name))):
            trace.algorithm = stated
            origins[trace] = "the algorithm was taken from the config file"
        else:
            trace.algorithm = name or guesses[trace].fallback or UNNAMED
            if trace.parts:
                origins[trace] = _FROM_PATH
    for group in grouped(traces, lambda trace: trace.algorithm).values():
        _part_by_settings(group, configs)
    return origins


def _part_by_settings(traces: list[Trace], configs: dict[Trace, Config]) -> None:
    """Runs of one task whose configs differ in more than the seed are not seeds of one another."""
    settings = {trace: configs[trace].settings() for trace in traces}
    differing: dict[str, None] = {}
    for first, *others in grouped(traces, lambda trace: trace.task).values():
        for key, value in settings[first].items():
            if any(settings[other].get(key, value) != value for other in others):
                differing[key] = None
    if differing:
        note = Remark("runs whose configs differ in {} were kept apart", listing(differing))
        kinds = grouped(traces, lambda t: tuple(settings[t].get(key) for key in differing))
        for number, (values, group) in enumerate(kinds.items(), 1):
            pairs = [f"{key}={value}" for key, value in zip(differing, values, strict=True)]
            mark = ", ".join(pairs) if len(pairs) <= _MOST_SETTINGS else f"config {number}"
            for trace in group:
                trace.algorithm = f"{trace.algorithm} ({mark})"
                trace.notes += (note,)


def _one_spelling(traces: list[Trace]) -> None:
    spellings: dict[str, str] = {}
    for trace in traces:
        name = trace.algorithm or UNNAMED
        trace.algorithm = spellings.setdefault(normalize("NFKC", name).casefold(), name)
        if trace.algorithm != name:
            trace.notes += (f"{name!r} was taken to be {trace.algorithm!r}",)


def _rename(
    guessed: list[Trace], traces: list[Trace], settings: Settings, remarks: Remarks
) -> bool:
    """Replace guessed names with `--algorithm`; False if it picks among them, or is not given."""
    if len(settings.algorithms) != 1 or not guessed:
        return False
    (name,), names = settings.algorithms, list(dict.fromkeys(t.algorithm or "" for t in guessed))
    if any(is_same_name(name, trace.algorithm or "") for trace in traces) and len(names) > 1:
        return False
    if len(names) > 1:
        if not settings.pattern and (sum(map(names_algorithm, names)) > 1 or nearest(name, names)):
            error = UnknownNameError("algorithm", name, names)
            remedy = f"{error.remedy} To pool them as seeds, add a --pattern such as '{{seed}}'."
            raise InputError(error.cause, remedy)
        remarks.warn(None, f"{listing(names)} were pooled as runs of {name!r}")
        for trace in guessed:
            trace.seed = trace.seed or trace.algorithm
    elif names_algorithm(names[0]) and not is_same_name(name, names[0]):
        remarks.note(None, f"{names[0]!r} was renamed {name!r}")
    for trace in guessed:
        trace.algorithm = name
    return True
