"""The corrections that can be typed as options. Each is a key of a recipe too."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rlgauge.model.arguments import as_list, split_pair
from rlgauge.model.errors import InputError
from rlgauge.model.numbers import parse_count, parse_number
from rlgauge.model.options import declare

Ticks = str | Mapping[float, float | str]
Pairs = Sequence[str] | Mapping[str, str]
Places = Sequence[str] | Mapping[str, Sequence[Sequence[float | str]]]


def _pairs(typed: Pairs, where: str, example: str = "OLD=NEW") -> dict[str, str]:
    if isinstance(typed, Mapping):
        return dict(typed)
    pairs = dict(split_pair(item, where, example, at_last=True) for item in as_list(typed))
    if not all(pairs.values()):
        raise InputError("nothing follows an equals sign", f"Type it as {example}.", where)
    return pairs


def _colours(typed: Pairs, where: str) -> dict[str, str]:
    return _pairs(typed, where, "NAME=#1f77b4")


def _places(typed: Places, where: str) -> dict[str, Any]:
    if isinstance(typed, Mapping):
        return dict(typed)
    pairs = _pairs(typed, where, "NAME=X:Y,X:Y").items()
    return {name: [place.split(":") for place in places.split(",")] for name, places in pairs}


def _ticks(typed: Ticks, where: str) -> list[tuple[float, float]]:
    example = "POSITION=VALUE,POSITION=VALUE, such as 80=0,420=1M"
    pairs = _pairs(typed.split(","), where, example) if isinstance(typed, str) else typed
    if len(pairs) < 2:
        raise InputError("an axis needs two ticks at different places", f"Type {example}.", where)
    return [(parse_number(at, where), parse_number(value, where)) for at, value in pairs.items()]


def _box(typed: str | Sequence[float], where: str) -> list[float]:
    sides = typed.split(",") if isinstance(typed, str) else list(typed)
    if len(sides) != 4:
        raise InputError("a box has four sides", "Type it as LEFT,TOP,RIGHT,BOTTOM.", where)
    return [parse_number(side, where) for side in sides]


@dataclass(frozen=True)
class Corrections:
    """Positions are those on the overlay's rulers."""

    box: Any = declare("A panel's plot area, as LEFT,TOP,RIGHT,BOTTOM on the rulers.", _box)
    name: Any = declare("The name of the chosen panel.")
    x_ticks: Any = declare("Two positions with their full values, such as 80=0,420=1M.", _ticks)
    y_ticks: Any = declare("Likewise for y, such as 300=0,40=6000.", _ticks)
    x_scale: Any = declare("The kind of x axis: linear or log.")
    y_scale: Any = declare("The kind of y axis: linear or log.")
    x_multiplier: Any = declare("What the x labels are multiplied by, such as 1M.", parse_number)
    y_multiplier: Any = declare("What the y labels are multiplied by.", parse_number)
    unit: Any = declare("What x counts: frames, agent-steps, episodes or time.")
    aggregate: Any = declare("States that y is the median, mean or iqm of normalised percents.")
    series: Any = declare("A line's name and colour, such as SAC=#1f77b4.", _colours, kind="many")
    rename: Any = declare("OLD=NEW, for a series.", _pairs, kind="many")
    exclude: Any = declare("Leave a series out.", kind="many")
    accept: Any = declare("Keep a withheld series that the overlay shows to be right.", kind="many")
    through: Any = declare("Values on a bitmap's line: SAC=1M:3000,2M:4200.", _places, kind="many")
    band: Any = declare("What the bands are: '1 sd', '2 se', '95% ci', range or quantiles.")
    seeds: Any = declare("How many runs stand behind each line.", parse_count)
