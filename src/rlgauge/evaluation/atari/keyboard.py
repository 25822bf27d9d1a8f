"""A window in which a person plays, while each frame's action is kept."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from rlgauge.evaluation.atari.game import FRAMES_PER_SECOND, Console
from rlgauge.model.errors import InputError, require_extra
from rlgauge.model.options import option

KEYS = "Arrows or WASD: move. Space: fire. Enter: mark a start. P: pause. R: new game. Esc: finish."
_WINDOW = (800, 630)  # the console's pixels are wider than they are tall
_MOVES = {"UP": ("up", "w"), "DOWN": ("down", "s"), "RIGHT": ("right", "d"), "LEFT": ("left", "a")}


@dataclass
class Take:
    """One game: the action of each frame, and the frames after which a start was marked."""

    actions: bytearray = field(default_factory=bytearray)
    marks: list[int] = field(default_factory=list)


def joystick_action(held: set[str]) -> int:
    """The emulator's action for the keys that are down. Opposite directions cancel."""
    from ale_py import Action

    pushed = {move for move, keys in _MOVES.items() if held.intersection(keys)}
    name = "".join(
        "".join(pushed & axis) for axis in ({"UP", "DOWN"}, {"RIGHT", "LEFT"}) if not axis <= pushed
    )
    return int(getattr(Action, name + "FIRE" * ("space" in held) or "NOOP").value)


@contextmanager
def _window() -> Iterator[tuple[Any, Any]]:
    require_extra("atari", "Playing at the keyboard", "pygame")
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    import pygame

    remedy = f"Run it on a desktop, or record from an agent with {option('agent')}."
    try:
        pygame.display.init()
        # With no display, SDL quietly draws into a window that nobody can see or close.
        unseen = pygame.display.get_driver() in ("dummy", "offscreen")
        if unseen and "SDL_VIDEODRIVER" not in os.environ:
            raise InputError("there is no display to play on", remedy)
        yield pygame, pygame.display.set_mode(_WINDOW)
    except pygame.error as error:
        raise InputError(f"no window can be opened ({error})", remedy) from None
    finally:
        pygame.display.quit()


def play_at_keyboard(console: Console) -> list[Take]:
    """Let a person play game after game, until Esc, Ctrl-C or the window is closed."""
    takes = [Take()]
    with _window() as (pygame, window), suppress(KeyboardInterrupt):
        clock, paused = pygame.time.Clock(), False
        held: set[str] = set()
        console.reset()
        while True:
            tapped = set()
            for event in pygame.event.get():
                if event.type == pygame.QUIT:
                    return takes
                if event.type == pygame.KEYDOWN:
                    tapped.add(pygame.key.name(event.key))
                    held.add(pygame.key.name(event.key))
                elif event.type == pygame.KEYUP:
                    held.discard(pygame.key.name(event.key))
            if "return" in tapped and takes[-1].actions:
                takes[-1].marks.append(len(takes[-1].actions))
            if "escape" in tapped:
                return takes
            paused ^= "p" in tapped
            if not paused:
                # A key pressed and released between two frames still counts for one.
                action = joystick_action(held | tapped)
                console.ale.act(action)
                takes[-1].actions.append(action)
            if "r" in tapped or console.ale.game_over():
                console.reset()
                takes.append(Take())
            marks = sum(len(take.marks) for take in takes)
            pygame.display.set_caption(f"{marks} marked{', paused' * paused}. {KEYS}")
            screen = pygame.surfarray.make_surface(console.ale.getScreenRGB().swapaxes(0, 1))
            window.blit(pygame.transform.scale(screen, _WINDOW), (0, 0))
            pygame.display.flip()
            clock.tick(FRAMES_PER_SECOND)
    return takes
