"""Curves from a figure, or from a recipe that names one."""

import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from rlgauge.model.curves import Curves
from rlgauge.model.errors import InputError
from rlgauge.model.options import option
from rlgauge.storage.files import PathLike, sha256_of

if TYPE_CHECKING:
    from rlgauge.figures.digitized import DigitizedPage
    from rlgauge.figures.recipe import Recipe

FIGURE_SUFFIXES = (".pdf", ".svg", ".svgz", ".png", ".jpg", ".jpeg", ".gif", ".webp")


def is_figure(path: PathLike) -> bool:
    """Whether this is a figure, or a recipe that names one."""
    path = Path(path)
    if path.suffix.lower() == ".toml" and path.is_file():
        head = re.split(rb"(?m)^\s*\[", path.read_bytes())[0]
        return bool(re.search(rb"(?m)^\s*figure\s*=", head))
    return path.suffix.lower() in FIGURE_SUFFIXES


def figure_and_recipe(
    path: PathLike, recipe: PathLike | None
) -> tuple[Path, "Recipe", Path | None]:
    """The figure, its recipe and the recipe's file, where `path` may be either."""
    from rlgauge.figures.recipe import Recipe, load_recipe

    path = Path(path)
    if path.suffix.lower() != ".toml":
        return (path, load_recipe(Path(recipe)), Path(recipe)) if recipe else (path, Recipe(), None)
    if recipe:
        raise InputError(
            f"this is a recipe, and so is {option('recipe')}", "Give one of them.", path
        )
    loaded = load_recipe(path)
    if loaded.figure is None:
        raise InputError("this recipe names no figure", 'Add: figure = "paper.pdf"', path)
    return path.parent / loaded.figure, loaded, path


def read_page(figure: Path, recipe: "Recipe", recipe_file: Path | None) -> "DigitizedPage":
    """Digitise, and count the recipe among the inputs."""
    from rlgauge.figures.pipeline import digitize_page

    reading = digitize_page(figure, recipe)
    if recipe_file is None:
        return reading
    return replace(reading, inputs=(*reading.inputs, (str(recipe_file), sha256_of(recipe_file))))


def to_curves(reading: "DigitizedPage") -> Curves:
    """A reading's series as summary curves: panels are tasks, and series are algorithms."""
    if reading.failure:
        raise InputError(reading.failure, "", reading.path)
    curves = tuple(curve for panel in reading.panels for curve in panel.curves(str(reading.path)))
    return Curves(curves, tuple(reading.diagnostics), reading.inputs)


def read_figure(path: PathLike, recipe: PathLike | None = None, page: int | None = None) -> Curves:
    """Read the curves of a figure.

    Args:
        path: A PDF, SVG, PNG or JPEG file, or a recipe that names one.
        recipe: Corrections for the figure in `path`.
        page: The page of a PDF, from 1.
    """
    figure, loaded, recipe_file = figure_and_recipe(path, recipe)
    if page is not None:
        loaded = loaded.model_copy(update={"page": page})
    return to_curves(read_page(figure, loaded, recipe_file))
