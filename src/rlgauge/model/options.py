"""Options: each is declared once, in a frozen dataclass, and spelled for whoever is asking."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, TypeVar

from rlgauge.model.errors import UnknownNameError

Group = TypeVar("Group")
Kind = Literal["one", "many", "switch"]


@dataclass(frozen=True)
class Spelling:
    """How messages write an option.

    Attributes:
        as_flags: `--action-repeat 4`, and not `action_repeat=4`.
        renamed: Options that have another name here, as `unit` has for the other side.
    """

    as_flags: bool = False
    renamed: Mapping[str, str] = field(default_factory=dict)


_SPELLING: ContextVar[Spelling] = ContextVar("spelling")


def spelling() -> Spelling:
    """The spelling in force. A worker takes it along, and sets it with `spelled`."""
    return _SPELLING.get(Spelling())


@contextmanager
def spelled(how: Spelling) -> Iterator[None]:
    """Spell options this way within the block."""
    token = _SPELLING.set(how)
    try:
        yield
    finally:
        _SPELLING.reset(token)


@contextmanager
def prefixed(prefix: str, names: Collection[str]) -> Iterator[None]:
    """Within the block, messages ask for `against_unit` in place of `unit`."""
    with spelled(replace(spelling(), renamed={name: f"{prefix}_{name}" for name in names})):
        yield


def option(name: str, value: object = None) -> str:
    """An option as the user would type it, with a value if one is given. True is a switch.

    Call it when the message is made, and never in a module's constant.
    """
    how = spelling()
    name = how.renamed.get(name, name)
    if not how.as_flags:
        return f"`{name}`" if value is None else f"{name}={value!r}"
    flag = "--" + name.replace("_", "-")
    if value is None or value is True:
        return flag
    import shlex

    typed = shlex.quote(str(value))
    return f"{flag}{'=' if typed.startswith('-') else ' '}{typed}"


@dataclass(frozen=True)
class Declared:
    """One option of a group.

    Attributes:
        parse: Checks a typed value. It is also given the option as spelled, for its messages.
        kind: Whether the flag takes one value, may be repeated, or takes none.
        keyword: Its name as a keyword, if not the field's.
    """

    help: str
    parse: Callable[[Any, str], Any]
    kind: Kind
    keyword: str | None


def declare(
    help: str,
    parse: Callable[[Any, str], Any] | None = None,
    *,
    kind: Kind = "one",
    default: Any = None,
    keyword: str | None = None,
) -> Any:
    """A field of an option group. Without `parse` it is text, several texts, or a switch."""
    plain, empty = _PLAIN[kind]
    value = empty if default is None else default
    declared = Declared(help, parse or plain, kind, keyword)
    return field(default_factory=lambda: value, metadata={"option": declared})


def texts(value: object, _where: str = "") -> tuple[str, ...]:
    """One name or several, each once."""
    items = value if isinstance(value, list | tuple | set | frozenset) else [value]
    return tuple(dict.fromkeys(str(item).strip() for item in items))


_PLAIN: dict[Kind, tuple[Callable[[Any, str], Any], Any]] = {
    "one": (lambda value, _: str(value), None),
    "many": (texts, ()),
    "switch": (lambda value, _: bool(value), False),
}


def declared_in(group: Any) -> dict[str, tuple[str, Declared]]:
    """Each keyword of a group, with its field's name and its declaration."""
    found = {spec.name: spec.metadata["option"] for spec in fields(group) if spec.metadata}
    return {item.keyword or name: (name, item) for name, item in found.items()}


def parse_group(group: type[Group], given: Mapping[str, Any]) -> Group:
    """Check every option before any file is opened. None means not given."""
    known, parsed = declared_in(group), {}
    for keyword, value in given.items():
        if keyword not in known:
            raise UnknownNameError("option", keyword, known)
        if value is not None:
            name, declared = known[keyword]
            parsed[name] = declared.parse(value, option(keyword))
    return group(**parsed)
