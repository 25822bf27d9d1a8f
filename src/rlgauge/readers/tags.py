"""Logs that hold one series of steps and values for each tag."""

from collections.abc import Mapping, Sequence

import numpy as np

from rlgauge.model.curves import Floats
from rlgauge.model.errors import InputError
from rlgauge.model.text import name_key
from rlgauge.model.units import Unit
from rlgauge.readers import fields
from rlgauge.readers.columns import describe, refuse_row_options
from rlgauge.readers.options import Settings
from rlgauge.readers.trace import Trace, is_consecutive

Tagged = Mapping[str, tuple[Floats, Floats]]


def _is_episode_length(tag: str) -> bool:
    return any(name_key(tag).endswith(name) for name in fields.ROLE_NAMES["length"][:5])


def is_wanted(tag: str, settings: Settings) -> bool:
    """Whether `tagged_trace` could need this tag's values."""
    asked = [name_key(name) for name in (settings.x, settings.y) if name]
    is_y = settings.y is None and fields.is_return(tag)
    return (
        is_y
        or name_key(tag) in asked
        or _is_episode_length(tag)
        or bool(fields.x_candidates([tag]))
    )


def _at_steps(series: tuple[Floats, Floats], steps: Floats) -> Floats | None:
    """Another tag's values at each of these steps, if it has them all."""
    their_steps, values = series
    if np.array_equal(their_steps, steps):
        return values
    if not len(their_steps) or (np.diff(their_steps) <= 0).any():
        return None
    found = np.searchsorted(their_steps, steps).clip(max=len(their_steps) - 1)
    return values[found] if (their_steps[found] == steps).all() else None


def tagged_trace(
    tagged: Tagged, tags: Sequence[str], settings: Settings, where: str, step: str = "step"
) -> Trace:
    """The return against the step, or against a tag that counts samples where the step does not.

    Args:
        tagged: The series that `is_wanted` asks for, at least.
        tags: Every tag in the log.
        step: What the format calls its step.
    """
    refuse_row_options(settings, where)
    empty = [t for t in fields.best_returns(tags) if t in tagged and np.isnan(tagged[t][1]).all()]
    rest = [tag for tag in tags if tag not in empty]
    if settings.y or not any(
        t in tagged and np.isfinite(tagged[t][1]).any() for t in rest if fields.is_return(t)
    ):
        rest, empty = list(tags), []
    y = fields.choose_return(rest, settings.y, where, "scalar")
    steps, values = tagged[y]
    trace = Trace(
        x=steps,
        y=values,
        **describe(step, y),
        in_order=True,
        notes=() if settings.y else tuple(fields.why_chosen(y, rest)),
        warnings=tuple(f"{tag!r} holds no number, so it was passed over" for tag in empty),
    )
    if settings.x is not None and name_key(settings.x) not in ("step", "steps"):
        tag = fields.find_name(settings.x, [step, *tags], where, "scalar")
        if (counts := _at_steps(tagged[tag], steps)) is None:
            cause = f"{tag!r} is not logged at every step of {y!r}"
            raise InputError(cause, "Name another --x, or none.", where)
        return _against(trace, tag, counts)
    if settings.x is None:
        for tag in fields.x_candidates(tagged):
            is_samples = fields.x_unit(tag) != Unit.EPISODES and not fields.counts_rounds(tag)
            counts = _at_steps(tagged[tag], steps) if is_samples else None
            # Such a tag is the better x only where it outruns the step, which then counts less.
            if counts is not None and counts[-1] > steps[-1] and (np.diff(counts) > 0).all():
                trace.notes += (f"x is {tag!r}, since the step counts something coarser",)
                return _against(trace, tag, counts)
    if is_consecutive(steps):
        _as_episodes(trace, tagged, settings)
    return trace


def _against(trace: Trace, tag: str, counts: Floats) -> Trace:
    if is_consecutive(trace.x) and trace.per_episode is None and "episode" in trace.y_field:
        trace.per_episode = True
    trace.x, trace.x_field, trace.unit = counts, tag, fields.x_unit(tag)
    trace.interactions = fields.counts_interactions(tag)
    return trace


def _as_episodes(trace: Trace, tagged: Tagged, settings: Settings) -> None:
    """A step that rises by one with each episode's return and length is the episode's number."""
    lengths = (_at_steps(tagged[tag], trace.x) for tag in tagged if _is_episode_length(tag))
    found = next((item for item in lengths if item is not None), None)
    if trace.per_episode is False:
        return
    if found is not None or settings.unit == Unit.EPISODES:
        trace.unit, trace.lengths, trace.per_episode = Unit.EPISODES, found, True
        trace.returns = "training" if trace.returns == "unknown" else trace.returns
        trace.notes += ("the step rises by one with each return, so it is the episode's number",)
