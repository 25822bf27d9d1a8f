"""Recipes: the corrections that make a figure read right, saved so that it can be read again."""

import json
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from rlgauge.figures.colours import parse_colour
from rlgauge.figures.stated import BAND_PATTERN
from rlgauge.model.errors import InputError, VersionError, nearest
from rlgauge.model.numbers import parse_number
from rlgauge.model.options import option
from rlgauge.model.toml_file import read_toml

RECIPE_VERSION = 1
Model = TypeVar("Model", bound=BaseModel)


def _number(typed: Any) -> Any:
    return parse_number(typed) if isinstance(typed, str) else typed


def _band(typed: str) -> str:
    if not re.fullmatch(BAND_PATTERN, typed):
        raise ValueError('write it like "1 sd", "2 se", "95% ci", "range" or "quantiles"')
    return typed


Number = Annotated[float, BeforeValidator(_number), Field(allow_inf_nan=False)]
Ticks = Annotated[tuple[tuple[Number, Number], ...], Field(min_length=2)]


class _Fixes(BaseModel):
    """What can be stated for every panel at once, or for one."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    x_scale: Literal["linear", "log"] | None = None
    y_scale: Literal["linear", "log"] | None = None
    x_multiplier: Annotated[Number, Field(gt=0)] | None = None
    y_multiplier: Annotated[Number, Field(gt=0)] | None = None
    unit: Literal["frames", "agent-steps", "episodes", "time"] | None = None
    aggregate: Literal["median", "mean", "iqm"] | None = None
    series: dict[str, str] = {}
    rename: dict[str, str] = {}
    exclude: tuple[str, ...] = ()
    accept: tuple[str, ...] = ()
    through: dict[str, Annotated[tuple[tuple[Number, Number], ...], Field(min_length=1)]] = {}
    band: Annotated[str, AfterValidator(_band)] | None = None
    seeds: Annotated[int, Field(ge=1)] | None = None
    better: Literal["higher", "lower", "neither"] | None = None

    @model_validator(mode="after")
    def _colours_parse(self) -> Self:
        for colour in self.series.values():
            parse_colour(colour)
        return self


class PanelFix(_Fixes):
    """Corrections to one panel, which `at` picks by number or title, or `box` outlines."""

    at: Annotated[int, Field(ge=1)] | str | None = None
    box: tuple[Number, Number, Number, Number] | None = None
    name: str | None = None
    x_ticks: Ticks | None = None
    y_ticks: Ticks | None = None

    @model_validator(mode="after")
    def _box_has_area(self) -> Self:
        if self.box and not (self.box[0] < self.box[2] and self.box[1] < self.box[3]):
            raise ValueError("a box is left, top, right, bottom, counted from the top left")
        return self


class Recipe(_Fixes):
    """How to read one figure. With no entry, everything is left to detection."""

    version: int = RECIPE_VERSION
    figure: str | None = None
    sha256: str | None = None
    page: Annotated[int, Field(ge=1)] | None = None
    only: tuple[int | str, ...] = ()
    panel: tuple[PanelFix, ...] = ()

    def for_panel(self, *fixes: PanelFix) -> PanelFix:
        """A panel's own corrections, the later over the earlier, over those for every panel."""
        fields = self.model_dump(include=set(_Fixes.model_fields), exclude_defaults=True)
        for fix in fixes:
            fields = _over(fields, fix.model_dump(exclude_defaults=True))
        return PanelFix.model_validate(fields)

    def amended(self, panels: list[int | str], flags: dict[str, Any]) -> "Recipe":
        """With flags on top. They correct the panels that they choose, or else every panel."""
        flags = {key: value for key, value in flags.items() if value not in (None, {}, ())}
        fields = self.model_dump(exclude_defaults=True)
        fixes = list(fields.get("panel", ()))
        for_one = flags.keys() - _Fixes.model_fields.keys()
        if for_one and len(panels) > 1:
            cause = "a box, ticks or a name fit one panel"
            raise InputError(cause, f"Give {option('panel')} once.")
        if not (for_one or panels):
            # A panel's own entry would win over the flag.
            fields = _over(fields, flags)
            fixes = [_over(fix, {k: v for k, v in flags.items() if k in fix}) for fix in fixes]
        elif flags:
            for at in panels if panels and "box" not in flags else [None]:
                place = (at, tuple(flags.get("box", ())))
                same = [fix for fix in fixes if (fix.get("at"), fix.get("box", ())) == place]
                index = fixes.index(same[-1]) if same else len(fixes)
                fixes[index : index + 1] = [_over(same[-1] if same else {"at": at}, flags)]
        if panels:
            fields["only"] = [flags.get("name", wanted) for wanted in panels]
        return validated(Recipe, {**fields, "panel": fixes})

    def corrections(self) -> tuple[list[str], list[list[str]]]:
        """The lines for every panel, and those of each panel's own entry."""
        top = self.model_dump(exclude_defaults=True, exclude={"version"})
        panels = top.pop("panel", ())
        first = {key: top.pop(key) for key in ("figure", "sha256", "page") if key in top}
        return toml_lines(first | top), list(map(toml_lines, panels))

    def to_toml(self) -> str:
        """The text of a recipe file."""
        top, panels = self.corrections()
        lines = [f"version = {RECIPE_VERSION}", *top]
        for panel in panels:
            lines += ["", "[[panel]]", *panel]
        return "\n".join(lines) + "\n"


def _over(earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    """Later values replace earlier ones, but names of series add up."""
    fields = earlier | later
    for key in earlier.keys() & later.keys() & {"series", "rename", "through"}:
        fields[key] = earlier[key] | later[key]
    for key in earlier.keys() & later.keys() & {"exclude", "accept"}:
        fields[key] = (*earlier[key], *later[key])
    return fields


def toml_lines(table: dict[str, Any]) -> list[str]:
    """Keys and values as lines of a recipe."""

    def value(item: Any) -> str:
        if isinstance(item, dict):
            return "{ " + ", ".join(f"{value(k)} = {value(v)}" for k, v in item.items()) + " }"
        return json.dumps(item, ensure_ascii=False)

    return [f"{key} = {value(item)}" for key, item in table.items()]


def validated(kind: type[Model], fields: dict[str, Any], where: object = None) -> Model:
    """Check a recipe's fields, naming the first that is wrong."""
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        place = " ".join(str(p + 1) if isinstance(p, int) else p for p in first["loc"])
        if first["type"] == "extra_forbidden":
            inner = PanelFix if "panel" in first["loc"][:-1] else Recipe
            valid = (inner if len(first["loc"]) > 1 else kind).model_fields
            close = nearest(str(first["loc"][-1]), valid)
            remedy = f"Did you mean {close!r}?" if close else f"Keys are: {', '.join(valid)}."
            raise InputError(f"unknown key {place!r}", remedy, where) from None
        cause = first["msg"].removeprefix("Value error, ")
        raise InputError(f"{place}: {cause}" if place else cause, "", where) from None


def versioned(path: Path) -> dict[str, Any]:
    """The keys of a recipe file, if this release can read its version."""
    fields = read_toml(path).table
    version = fields.get("version")
    if type(version) is not int or version < 1:
        raise InputError("this recipe states no version", "Begin it with: version = 1", path)
    if version > RECIPE_VERSION:
        raise VersionError(version, RECIPE_VERSION, path)
    return fields


def load_recipe(path: Path) -> Recipe:
    """Read a recipe file."""
    return validated(Recipe, versioned(path), path)
