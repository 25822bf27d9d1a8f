"""Listening to one method of one object, and finding the objects around it."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from types import FrameType
from typing import Any


class Hook(partial[Any]):
    """Stands in for a method on one instance. A copy of the instance gets the plain method.

    A wrapper of ours, spliced in, would miss every call made through `env.unwrapped`.
    """

    owner: Any
    name: str
    original: Callable[..., Any]

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, (self.owner, self.name)

    def remove(self) -> None:
        """Put the original back, unless somebody has since replaced the hook."""
        if vars(self.owner).get(self.name) is self:
            delattr(self.owner, self.name)
            if getattr(self.owner, self.name, None) != self.original:
                setattr(self.owner, self.name, self.original)


def hook(owner: Any, name: str, listener: Callable[..., Any]) -> Hook:
    """Route `owner.name(...)` to `listener(original, ...)`."""
    original = getattr(owner, name)
    stand_in = Hook(listener, original)
    stand_in.owner, stand_in.name, stand_in.original = owner, name, original
    setattr(owner, name, stand_in)
    return stand_in


def layers(env: Any) -> list[Any]:
    """A Gymnasium environment's wrappers from the outside in, and last the environment itself."""
    import gymnasium

    found = [env]
    while isinstance(found[-1], gymnasium.Wrapper):
        found.append(found[-1].env)
    return found


def callers(variable: str) -> Iterator[Any]:
    """The values of a local variable up the call stack, nearest first."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        if variable in frame.f_code.co_varnames and variable in frame.f_locals:
            yield frame.f_locals[variable]
        frame = frame.f_back
