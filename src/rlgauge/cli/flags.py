"""Flags that follow from a group of options."""

import inspect
from collections.abc import Callable, Collection
from functools import cache, wraps
from typing import Annotated, Any

from cyclopts import Group, Parameter

from rlgauge.model.options import declared_in

Command = Callable[..., None]
_TYPES: dict[str, Any] = {"one": str | None, "many": list[str] | None, "switch": bool}


@cache
def _heading(title: str, sort_key: int) -> Group:
    return Group(title, sort_key=sort_key)


def with_flags(
    title: str, group: type, *, sort_key: int = 7, without: Collection[str] = ()
) -> Callable[[Command], Command]:
    """Give a command a flag for each option of the group. Those typed reach its `**options`."""
    heading = _heading(title, sort_key)
    added = {
        keyword: inspect.Parameter(
            keyword,
            inspect.Parameter.KEYWORD_ONLY,
            default=False if item.kind == "switch" else None,
            annotation=Annotated[_TYPES[item.kind], Parameter(group=heading, help=item.help)],
        )
        for keyword, (_, item) in declared_in(group).items()
        if keyword not in without
    }

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_group(*arguments: Any, **given: Any) -> None:
            for keyword in added.keys() & given.keys():
                value = given[keyword]
                # One name is a name, and not a list of one, as in Python.
                given[keyword] = value[0] if isinstance(value, list) and len(value) == 1 else value
            command(*arguments, **given)

        own = inspect.signature(command).parameters.values()
        listed = [*(item for item in own if item.kind is not item.VAR_KEYWORD), *added.values()]
        with_group.__signature__ = inspect.Signature(listed)  # type: ignore[attr-defined]
        with_group.__annotations__ = {item.name: item.annotation for item in listed}
        return with_group

    return decorate
