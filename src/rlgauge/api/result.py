"""What every public function returns: data that can show itself."""

import datetime
import io
import json
import math
import os
import pickle
import warnings as python_warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np

from rlgauge.model.diagnostics import Diagnostic, notes_of, ranked, warnings_of
from rlgauge.model.errors import InputError
from rlgauge.model.protocol import Protocol
from rlgauge.model.public_paths import public_path, public_text
from rlgauge.model.version import VERSION
from rlgauge.storage.files import PathLike, write_atomically
from rlgauge.views import plots, terminal
from rlgauge.views.document import Document, Plot
from rlgauge.views.tables import TABLE_FORMATS

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

JSON_SCHEMA = 1
Row = TypeVar("Row", bound=Mapping[str, Any], covariant=True)


def strict_json(value: Any) -> Any:
    """Plain JSON types only, with None for an unknown or unbounded number."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, str | datetime.date):
        return str(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Protocol):
        return {"name": value.name, **value.stated()}
    if isinstance(value, Mapping):
        return {str(key): strict_json(item) for key, item in value.items()}
    if isinstance(value, Sequence):
        return [strict_json(item) for item in value]
    return f"<{type(value).__name__}>"


class Result(Generic[Row]):
    """An answer, with its warnings and its provenance.

    Every other list that `--json` prints is an attribute too, such as `audit` or `ranking`.

    Attributes:
        results: One dictionary per answer, with the keys that `--json` prints.
        warnings: What a reviewer would object to.
        notes: What was chosen or done on the way.
        diagnostics: Both as records, worst first, with `code`, `severity`, `subjects`, `remedy`.
        provenance: The version, options, seed and input hashes.
    """

    def __init__(
        self,
        command: str,
        results: Iterable[Row],
        view: Callable[[], Document],
        *,
        options: Mapping[str, Any],
        seed: int | None = None,
        inputs: Iterable[tuple[str, str]] = (),
        diagnostics: Iterable[Diagnostic] = (),
        extra: Mapping[str, Any] | None = None,
    ) -> None:
        self.results: list[Row] = strict_json(list(results))
        self.diagnostics = ranked(map(_public, diagnostics))
        inputs = list(dict.fromkeys(inputs))
        # Only the guard on writing sees where the inputs really are.
        self._inputs = [os.path.abspath(path) for path, _ in inputs]  # noqa: PTH100 (links stay)
        self.warnings = warnings_of(self.diagnostics)
        self.notes = notes_of(self.diagnostics)
        self.provenance: dict[str, Any] = {
            "version": VERSION,
            "command": command,
            "options": _public_values(
                strict_json({k: v for k, v in options.items() if v is not None})
            ),
            "seed": seed,
            "inputs": [{"path": public_path(path), "sha256": sha256} for path, sha256 in inputs],
        }
        self._extra: dict[str, Any] = strict_json(extra or {})
        vars(self).update(self._extra)
        self._view = view

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in vars(self).items() if name != "_document"}
        return state | {"_view": _pickled(self._view)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _view=pickle.loads(state["_view"]))

    @cached_property
    def _document(self) -> Document:
        return self._view()

    def to_frame(self) -> "pl.DataFrame":
        """The results as a polars frame. For pandas: `pandas.DataFrame(result.results)`."""
        import polars as pl

        return pl.DataFrame(self.results, infer_schema_length=None, strict=False)

    def to_json(self) -> str:
        """What `--json` prints."""
        whole = {
            "schema": JSON_SCHEMA,
            "results": self.results,
            **self._extra,
            "warnings": self.warnings,
            "notes": self.notes,
            "diagnostics": [_record(item) for item in self.diagnostics],
            "provenance": self.provenance,
        }
        return json.dumps(whole, indent=2, allow_nan=False)

    def plot(self, ax: "Axes | Sequence[Axes] | None" = None, *, name: str | None = None) -> "Axes":
        """Draw the main plot, or the one whose title holds `name`, and return its first axes.

        Args:
            ax: Axes to draw on, one for each panel. By default a new figure.
            name: A word from the title of another of this result's plots.
        """
        from matplotlib.axes import Axes

        if isinstance(ax, str | os.PathLike):
            raise InputError("plot() draws on axes", f"To write a file: save({os.fspath(ax)!r})")
        plot = self._find_plot(name)
        with plots.house_style():
            if ax is None:
                from matplotlib import pyplot

                figure = pyplot.figure()
                plots.draw(plot, figure)
                return figure.axes[0]
            targets: list[Axes] = [ax] if isinstance(ax, Axes) else list(np.ravel(np.array(ax)))
            for panel, target in zip(plot.panels, targets, strict=False):
                panel(target)
        if len(targets) < len(plot.panels):
            message = f"drew {len(targets)} of {len(plot.panels)} panels; pass axes for each"
            python_warnings.warn(message, stacklevel=2)
        return targets[0]

    def save(self, path: PathLike, *, name: str | None = None) -> None:
        """Write a report (.html), .json, a plot (.pdf, .svg, .png) or a table (.csv, .md, .tex).

        Args:
            path: The file; its suffix chooses what is written.
            name: A word from the title of the plot or table, if not the main one.
        """
        suffix = Path(path).suffix.lower().lstrip(".")
        content: str | bytes
        if suffix in ("html", "htm"):
            content = self._page()
        elif suffix == "json":
            content = self.to_json() + "\n"
        elif suffix in plots.PLOT_FORMATS:
            content = plots.render(self._find_plot(name), suffix)
        elif suffix in TABLE_FORMATS:
            tables = self._document.tables
            content = TABLE_FORMATS[suffix](
                tables[_index("table", [t.title for t in tables], name)]
            )
        else:
            formats = ", .".join(("html", "json", *plots.PLOT_FORMATS, *TABLE_FORMATS))
            raise InputError("cannot tell what to write", f"End the name in .{formats}.", path)
        write_atomically(path, content, self._inputs)

    def _find_plot(self, name: str | None) -> Plot:
        found = self._document.plots
        return found[_index("plot", [plot.title for plot in found], name)]

    def _page(self) -> str:
        from rlgauge.views import html

        return html.to_page(self._document, self.notes, self.warnings, self.provenance)

    def _repr_html_(self) -> str:
        from rlgauge.views import html

        return html.to_fragment(self._document, self.notes, self.warnings)

    def __repr__(self) -> str:
        return terminal.to_text(self._document, self.diagnostics)


def _public(item: Diagnostic) -> Diagnostic:
    subjects = tuple(map(public_text, item.subjects))
    text, remedy = public_text(item.text), public_text(item.remedy)
    return replace(item, text=text, remedy=remedy, subjects=subjects)


def _public_values(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _public_values(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_public_values, value))
    # A tag such as /eval/return is no path.
    is_path = isinstance(value, str) and os.path.lexists(value)
    return (
        public_path(value) if is_path else public_text(value) if isinstance(value, str) else value
    )


def _record(item: Diagnostic) -> dict[str, Any]:
    return {
        "code": item.code,
        "severity": item.severity.name.lower(),
        "subjects": list(item.subjects),
        "text": str(item),
        "remedy": item.remedy,
    }


def _pickled(view: Callable[[], Document]) -> bytes:
    """A view is a closure, and may hold cached ones; pickle alone takes neither."""
    import cloudpickle

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, item: Any) -> Any:
            if isinstance(item, type(cache(print))):
                return cache, (item.__wrapped__,)
            return super().reducer_override(item)

    buffer = io.BytesIO()
    Pickler(buffer).dump(view)
    return buffer.getvalue()


def _index(kind: str, titles: Sequence[str], name: str | None) -> int:
    for index, title in enumerate(titles):
        if (name or "").casefold() in title.casefold():
            return index
    if not titles:
        raise InputError(f"this result has no {kind}", "Ask for a report or JSON instead.")
    raise InputError(f"no {kind} is called {name!r}", f"Choose from: {'; '.join(titles)}.")
