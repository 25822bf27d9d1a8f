"""Paths as they may go out with an anonymous paper: no user's folder, and no host's name."""

import os
import re
from pathlib import Path, PurePath, PureWindowsPath

# TensorBoard puts the host's name into its files' names, and PyTorch into its default folders'.
_HOSTS = re.compile(
    r"(events\.out\.tfevents\.\d+\.)[^/\\\s,;)]+?(?=(?:\.\d+\.\d+(?:\.v2)?)?(?:[/\\\s,;:)]|$))"
    r"|([A-Z][a-z]{2}\d\d_\d\d-\d\d-\d\d_)[^/\\\s,;)_]+"
)
_TRACKER = re.compile(r"((?:wandb|mlflow\+https?)://)[^/\s]+")
_ABSOLUTE = re.compile(r"(?<![\w.:/\\)\]*])(?:[A-Za-z]:[/\\]|\\\\|/)[^\s,;:'\"()]+")


def public_path(path: str | os.PathLike[str]) -> str:
    """A path below the working folder as a relative one, and any other as its last name.

    A relative path stays, unless it passes through the home folder. A tracker's address loses
    its host or account.
    """
    text = os.fspath(path)
    if _TRACKER.match(text):
        return _TRACKER.sub(r"\1...", text.partition("?")[0], count=1)
    # A path from a stored file may have been written on another system.
    given = PureWindowsPath(text) if re.match(r"[A-Za-z]:[/\\]|\\\\", text) else PurePath(text)
    if given.is_relative_to(here := os.getcwd()):  # noqa: PTH109 (compared with a pure path)
        given = given.relative_to(here)
    home = PurePath(os.path.expanduser("~")).name  # noqa: PTH111 (never raises)
    if given.anchor or home in given.parts:
        return "~" if given.name == home else _without_hosts(given.name)
    return _without_hosts(text if PurePath(text) == given and os.sep == "/" else given.as_posix())


def public_text(text: str) -> str:
    """A message with each path in it made public."""

    def shortened(found: re.Match[str]) -> str:
        # A tag such as /eval/return looks like a path, and begins with no folder that exists.
        top = PurePath(*PurePath(found[0]).parts[:2])
        return public_path(found[0]) if found[0][0] != "/" or os.path.isdir(top) else found[0]  # noqa: PTH112

    # These two are known, so they are found even if they hold spaces.
    for folder, short in ((Path.cwd(), ""), (Path(os.path.expanduser("~")), "~" + os.sep)):  # noqa: PTH111
        if len(folder.parts) > 2:
            text = re.sub(rf"(?<![\w.]){re.escape(f'{folder}{os.sep}')}", lambda _: short, text)  # noqa: B023
    text = re.sub(r"~[/\\](?:[^\s,;:'\"()]+[/\\])?", "", text)
    return _without_hosts(_TRACKER.sub(r"\1...", _ABSOLUTE.sub(shortened, text)))


def relative_path(path: str | os.PathLike[str], folder: str | os.PathLike[str]) -> str:
    """How a file in `folder` refers to `path`: absolute only if they are on different drives."""
    target = os.path.realpath(path)
    try:
        return os.path.relpath(target, os.path.realpath(folder)).replace(os.sep, "/")
    except ValueError:
        return target.replace(os.sep, "/")


def _without_hosts(text: str) -> str:
    return _HOSTS.sub(lambda found: f"{found[1] or found[2]}host", text)
