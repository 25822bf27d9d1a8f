"""From a series as logged to a curve in frames. Every conversion happens here, once."""

from dataclasses import replace

import numpy as np

from rlgauge.model.curves import Curve, Floats, Origin
from rlgauge.model.errors import InputError, UnitError
from rlgauge.model.protocol import Protocol, filled
from rlgauge.model.remarks import Remark, Remarks
from rlgauge.model.text import format_count, format_number
from rlgauge.model.units import Unit
from rlgauge.readers import fields
from rlgauge.readers.episode_window import choose_window, trailing_mean
from rlgauge.readers.options import Settings
from rlgauge.readers.order import rising
from rlgauge.readers.trace import Trace, is_consecutive
from rlgauge.suites.tasks import Family, parse_task

_DMC_EPISODE_FRAMES = 1000


def scaled(trace: Trace, settings: Settings, remarks: Remarks) -> Trace | None:
    """The series without its gaps, and with `--x-multiplier` applied; None if nothing is left."""
    usable = np.isfinite(trace.x) & np.isfinite(trace.y)
    if not usable.any():
        who = f"{trace.algorithm} on {trace.task}, {trace.seed or trace.label or 'its only run'}"
        remarks.warn(f"{trace.source}, {who}", "runs left out that hold no number", 1)
        return None
    if not usable.all():
        text = "rows left out in which x or the return is blank, NaN or infinite"
        remarks.warn(trace.source, text, int((~usable).sum()))
        breaks = tuple(int(usable[:index].sum()) for index in trace.breaks)
        trace = replace(trace.take(usable), breaks=tuple(index for index in breaks if index))
    x = trace.x * (settings.x_multiplier or 1) + 0.0  # adding zero clears the sign of -0.0
    if x.min() < 0:
        cause = f"{trace.x_field!r} is negative (down to {format_number(x.min(), 9)})"
        remedy = (
            "Name another column with --x. If it is a negated count, add --x-multiplier=-1"
            " and say what it counts with --unit."
        )
        raise InputError(f"{cause}, so it does not count samples", remedy, trace.source)
    return replace(trace, x=x)


def make_curve(trace: Trace, run: str, settings: Settings, remarks: Remarks) -> Curve:
    """One run, already `scaled`, as a curve."""
    scale = settings.x_multiplier or 1
    unit = _stated_unit(trace, settings, remarks)
    origin = Origin(
        path=trace.source,
        format=trace.format,
        x_field=trace.x_field,
        y_field=trace.y_field,
        unit=unit if abs(scale) == 1 else trace.unit,
        points=len(trace.x),
        first=(float(trace.x[0] / scale), float(trace.y[0])),
        last=(float(trace.x[-1] / scale), float(trace.y[-1])),
    )
    _warn_of_row_counts(trace, settings, remarks)
    window = choose_window(trace, settings, remarks)
    trace = trace.take(np.argsort(trace.x, kind="stable")) if window else rising(trace, remarks)
    x, unit = _in_frames(trace, unit, settings, remarks)
    trace = replace(trace, x=x)
    if window:
        trace = trailing_mean(trace, window, remarks)
    if not (np.isfinite(trace.x).all() and np.isfinite(trace.y).all()):
        raise InputError("holds numbers too large to work with", "Check them.", trace.source)
    repeat = settings.action_repeat or trace.action_repeat
    curve = Curve(
        algorithm=trace.algorithm or "",
        task=trace.task or "",
        run=run,
        x=trace.x,
        score=trace.y,
        unit=unit,
        returns=trace.returns,
        protocol=filled(trace.protocol, Protocol(action_repeat=repeat))
        if repeat
        else trace.protocol,
        origin=origin,
        band=None if trace.low is None or trace.high is None else (trace.low, trace.high),
        bridged=None if trace.bridged is None else trace.bridged > 0,
        **trace.stated,
    )
    return _with_protocol(curve, settings, remarks)


def restate(curve: Curve, settings: Settings, remarks: Remarks) -> Curve:
    """A finished curve, from a figure or a meter, with what the user says of it applied."""
    trace = Trace(
        x=curve.x * (settings.x_multiplier or 1),
        y=curve.score,
        x_field=curve.origin.x_field or "x",
        y_field="score",
        unit=curve.unit,
        task=curve.task,
        source=curve.origin.path,
    )
    if (settings.x_multiplier or 1) < 0:
        raise InputError(
            "x would be negative", "Leave --x-multiplier out.", curve.origin.path or None
        )
    x, unit = _in_frames(trace, _stated_unit(trace, settings, remarks), settings, remarks)
    precision = curve.precision
    if precision and len(x) > 1:
        precision = replace(precision, x=precision.x * float(np.ptp(x) / np.ptp(curve.x)))
    return _with_protocol(replace(curve, x=x, unit=unit, precision=precision), settings, remarks)


def _stated_unit(trace: Trace, settings: Settings, remarks: Remarks) -> Unit:
    """What x counts once it is scaled: the user's word, unless the file knows better."""
    own, said, where = trace.unit, settings.unit, trace.source
    if settings.x_multiplier not in (None, 1, -1):
        remarks.note(None, f"x was multiplied by {format_number(settings.x_multiplier or 1, 9)}")
        return said or (own if own in (Unit.FRAMES, Unit.AGENT_STEPS) else Unit.AS_LOGGED)
    if said in (None, own):
        return own
    assert said is not None
    is_settled = own == Unit.FRAMES or trace.frames is not None
    repeat = settings.action_repeat or trace.action_repeat or 1
    if is_settled or (own == Unit.AGENT_STEPS and repeat > 1):
        text = (
            f"--unit {said} was not applied to {trace.x_field!r}, whose unit the files state;"
            " if they are wrong, correct x with --x-multiplier"
        )
        remarks.warn(where, text)
        return own
    repeats_actions = _family(trace, settings) in ("atari", "dmc")
    if own == Unit.AGENT_STEPS and said == Unit.FRAMES and repeats_actions:
        remedy = (
            "In place of --unit, give --action-repeat: the frames in one step, 4 on most Atari."
        )
        raise UnitError(f"{trace.x_field!r} counts agent steps, not frames", remedy, where)
    if own in (Unit.EPISODES, Unit.TIME):
        cause = f"{trace.x_field!r} counts {own.noun}, not {said.noun}"
        remedy = "Leave --unit out, name another --x, or convert with --x-multiplier."
        raise UnitError(cause, remedy, where)
    return said


def _warn_of_row_counts(trace: Trace, settings: Settings, remarks: Remarks) -> None:
    is_converted = settings.x_multiplier or trace.frames or settings.unit == Unit.EPISODES
    if is_converted or trace.unit in (Unit.EPISODES, Unit.TIME):
        return
    if fields.counts_rounds(trace.x_field) or trace.x_field == "index" or is_consecutive(trace.x):
        text = (
            "{} seems to count rows, episodes or iterations, not samples;"
            " convert it with --x-multiplier and --unit, or name another --x"
        )
        remarks.warn(trace.source, Remark(text, repr(trace.x_field)))
    elif trace.x.max() < 1000 and (trace.x % 1).any():
        text = (
            f"{trace.x_field!r} is small and not whole; if it is in millions, add --x-multiplier 1M"
        )
        remarks.warn(trace.source, text)


def _family(trace: Trace, settings: Settings) -> Family | None:
    own = parse_task(trace.task or "").family
    return own or (settings.benchmark.family if settings.benchmark else None)


def _in_frames(
    trace: Trace, unit: Unit, settings: Settings, remarks: Remarks
) -> tuple[Floats, Unit]:
    x, where, family = trace.x, trace.source, _family(trace, settings)
    if trace.frames is not None and settings.x_multiplier is None:
        scale, offset = trace.frames
        x, unit = x * scale + offset, Unit.FRAMES
    if unit == Unit.EPISODES:
        x, unit = _from_episodes(trace, family, settings, remarks)
    if settings.warmup:
        x = x + settings.warmup
        remarks.note(None, f"a warm-up of {format_count(settings.warmup, 9)} was added to x")
    repeat = _action_repeat(trace, settings, remarks)
    if unit == Unit.AGENT_STEPS and repeat:
        note = Remark("agent steps were multiplied by an action repeat of {}", str(repeat))
        remarks.note(where, note)
        return x * repeat, Unit.FRAMES
    is_steps = unit == Unit.AGENT_STEPS or (unit == Unit.AS_LOGGED and trace.interactions)
    if is_steps and family == "gym" and (repeat or 1) == 1:
        remarks.note(None, "on Gym MuJoCo a step is a frame, unless --action-repeat says otherwise")
        return x, Unit.FRAMES
    if unit == Unit.AS_LOGGED and (settings.action_repeat or 1) > 1:
        cause = f"{trace.x_field!r} does not say whether the action repeat is already in it"
        raise UnitError(cause, "Add --unit agent-steps, or --unit frames if it is.", where or None)
    if unit == Unit.FRAMES and trace.unit == Unit.FRAMES and settings.action_repeat:
        remarks.note(where, "x already counts frames, so --action-repeat does not multiply it")
    if unit == Unit.AGENT_STEPS:
        remarks.note(where, "x stays in agent steps; --action-repeat turns it into frames")
    elif unit == Unit.AS_LOGGED and x.any():  # zero is zero in any unit
        remarks.note(
            where, Remark("{} does not say what it counts; --unit does", repr(trace.x_field))
        )
    return x, unit


def _action_repeat(trace: Trace, settings: Settings, remarks: Remarks) -> int | None:
    protocol, task = settings.protocol, parse_task(trace.task or "").task
    by_protocol = dict(protocol.action_repeat_by_game or ()).get(task, protocol.action_repeat)
    if (protocol.action_repeat_max or 0) > (by_protocol or 0):
        by_protocol = None  # steps of random length have no exact count of frames
    if by_protocol and settings.action_repeat not in (None, protocol.action_repeat):
        cause = f"--action-repeat is {settings.action_repeat}, but --protocol says {by_protocol}"
        raise UnitError(cause, "Make them agree.")
    said = by_protocol or settings.action_repeat
    if said and trace.action_repeat not in (None, said):
        text = f"an action repeat of {said} was given, but the files say {trace.action_repeat}"
        remarks.warn(trace.source, text)
    return said or trace.action_repeat


def _from_episodes(
    trace: Trace, family: Family | None, settings: Settings, remarks: Remarks
) -> tuple[Floats, Unit]:
    # Where a row is an episode numbered from 0, the first has been played by its end.
    done = trace.x + (1 if trace.per_episode and trace.x[0] == 0 else 0)
    if settings.episode_length:
        frames = format_count(settings.episode_length, 9)
        remarks.note(trace.source, f"episodes were counted as {frames} frames each")
        return done * settings.episode_length, Unit.FRAMES
    if family == "dmc":
        text = (
            "x counts episodes, each of 1,000 frames on the Control Suite;"
            " --episode-length gives another length"
        )
        remarks.note(trace.source, text)
        return done * _DMC_EPISODE_FRAMES, Unit.FRAMES
    lengths = trace.lengths
    if lengths is not None and is_consecutive(trace.x) and (lengths > 0).all():
        unit = Unit.FRAMES if trace.lengths_in_frames else Unit.AGENT_STEPS
        remarks.note(None, f"episodes were turned into {unit.noun} by summing their lengths")
        return np.cumsum(lengths), unit
    text = "x counts episodes, and not all their lengths are known; --episode-length gives frames"
    remarks.warn(trace.source, text)
    return trace.x, Unit.EPISODES


def _with_protocol(curve: Curve, settings: Settings, remarks: Remarks) -> Curve:
    name, benchmark = parse_task(curve.task), settings.benchmark
    logged = curve.protocol
    if name.env_version or name.observation:
        logged = filled(
            logged, Protocol(env_version=name.env_version, observation=name.observation)
        )
    protocol = logged
    if said := settings.protocol.stated():
        for key, value in logged.stated().items():
            if said.get(key, value) != value and key != "action_repeat":
                text = f"--protocol sets {key} to {said[key]}, but the files say {value}"
                remarks.warn(curve.origin.path, text)
        protocol = filled(settings.protocol, logged)
    if benchmark is None or name.family not in (None, benchmark.family):
        return replace(curve, task=name.task, protocol=protocol)
    protocol = filled(protocol, benchmark.protocol)
    return replace(curve, task=name.task, protocol=protocol, benchmark=benchmark.name)
