"""How every command that reads curves begins: options checked, sources read, scope resolved."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import wraps
from importlib import import_module
from typing import Any, Generic, ParamSpec, TypeVar

from rlgauge.analysis.scope import Scope, resolve
from rlgauge.model.curves import Curves, merge_curves
from rlgauge.model.errors import InputError
from rlgauge.model.options import parse_group
from rlgauge.model.question import AGGREGATES, Question
from rlgauge.readers.options import ReadOptions, parse_options
from rlgauge.sources.config import Config, read_config
from rlgauge.sources.load import Source
from rlgauge.sources.references import OpenedReference, open_reference
from rlgauge.sources.sides import Published, Sides, open_sides
from rlgauge.sources.unstarted import without_unstarted
from rlgauge.storage.files import PathLike
from rlgauge.suites.benchmark import Benchmark
from rlgauge.views.terminal import progress_bar

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")
ConfigFile = PathLike | Config | None


def configurable(function: Callable[Arguments, Answer]) -> Callable[Arguments, Answer]:
    """Take what the caller left out, even the source, from the file given as `config`."""

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Answer:
        given = {name: value for name, value in keywords.items() if value is not None}
        config = given.get("config", Config())
        if not isinstance(config, Config):
            config = read_config(config, function.__name__, _keywords_of)
        source = arguments[0] if arguments else given.pop("source", None)
        if source is None and not config.paths:
            raise InputError("there is nothing to read", "Name a file or a folder.")
        source = list(config.paths) if source is None else source
        given = {**config.options, **given, "config": config}
        return function(source, *arguments[1:], **given)  # type: ignore[arg-type]

    return call


def _keywords_of(command: str) -> list[str]:
    listed = inspect.signature(getattr(import_module("rlgauge"), command)).parameters.values()
    own = [item.name for item in listed if item.kind is item.KEYWORD_ONLY and item.name != "config"]
    return [*own, *ReadOptions.__annotations__]


@dataclass(frozen=True)
class Asked(Generic[Published]):
    """What was read, and what was asked of it.

    Attributes:
        options: Those that were given, for a result's provenance.
    """

    sides: Sides[Published]
    question: Question
    reference: OpenedReference
    config: Config
    options: Mapping[str, Any]

    def scope(
        self,
        *,
        beside: Benchmark | None = None,
        in_percent: bool = False,
        suite_by_default: bool = False,
    ) -> Scope:
        """The one scope of all sides; `analysis.scope.resolve` explains the arguments."""
        return resolve(
            self.sides.everyone,
            self.question,
            benchmark=self.sides.settings.benchmark,
            beside=beside,
            reference=self.reference.table,
            keeps_raw=self.reference.is_off,
            in_percent=in_percent,
            suite_by_default=suite_by_default,
        )


def ask(
    source: "Source | None",
    options: Mapping[str, Any],
    *,
    config: ConfigFile = None,
    against: Sequence[Any] = (),
    theirs: Mapping[str, Any] | None = None,
    published: Callable[[str, Curves], Published] | None = None,
    final: Mapping[str, Any] | None = None,
    **question: Any,
) -> Asked[Published]:
    """Check every option, then read each source once.

    Args:
        options: The reading options.
        config: As `configurable` passes it on.
        against: With `theirs` and `published`, as for `sources.sides.open_sides`.
        final: Further fields of the reader's settings, which no flag sets.
        **question: The fields of `Question`, as typed.
    """
    assert source is not None  # `configurable` has seen to that
    task = options.get("task")
    if isinstance(task, str) and task.lower() in AGGREGATES:  # another way to say the aggregate
        question, options = question | {"aggregate": task}, {**options, "task": None}
    asked, settings = parse_group(Question, question), parse_options(options)
    config = config if isinstance(config, Config) else Config()
    reference = open_reference(asked.reference)
    with progress_bar("Reading") as progress:
        sides = open_sides(
            source,
            replace(settings, **(final or {})),
            against=against,
            theirs=theirs,
            published=published,
            config=config,
            progress=progress,
        )
    runs = without_unstarted(sides.ours, is_final=sides.settings.final)
    ours = merge_curves([runs, Curves((), reference.diagnostics, reference.inputs)])
    given = {
        **{name: value for name, value in question.items() if value is not False},
        "reference": reference.table.name if reference.table else asked.reference,
        **{f"against_{name}": value for name, value in (theirs or {}).items()},
        "config": config.file and config.file.path,
        **options,
    }
    return Asked(replace(sides, ours=ours), asked, reference, config, given)
