"""List, describe and compare protocols."""

import os
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from rlgauge.api.result import Result
from rlgauge.model.diagnostics import Diagnostic
from rlgauge.model.errors import InputError, RlgaugeError, require_extra
from rlgauge.model.protocol import FIELD_KINDS, Protocol
from rlgauge.protocols.detect import detect
from rlgauge.protocols.gaps import gaps_of
from rlgauge.protocols.methods import methods_paragraph
from rlgauge.protocols.presets import Evidence, Preset, get_preset, presets
from rlgauge.protocols.verdict import judge
from rlgauge.suites.benchmark_file import BENCHMARKS
from rlgauge.views.protocols import diff_document, list_document, show_document


def list_protocols() -> Result[dict[str, Any]]:
    """Every preset, with all its fields."""
    rows = [
        {"name": name, "title": preset.title, "games": preset.games}
        | {field: _plain(getattr(preset.protocol, field)) for field in FIELD_KINDS}
        for name, preset in presets().items()
    ]
    return Result("protocols list", rows, lambda: list_document(presets()), options={})


def _plain(value: Any) -> Any:
    return dict(value) if isinstance(value, tuple) else value


def describe_protocol(protocol: Any, against: Any = None) -> Result[dict[str, Any]]:
    """A protocol's fields with their sources, what it leaves out, and a paragraph for a paper.

    Args:
        protocol: A preset's name, a TOML file, a `Protocol`, or a live Gymnasium environment,
            whose protocol is read from its wrappers.
        against: Another of these. The result is then how the two differ, and whether scores
            under them are comparable.

    Example:
        >>> describe_protocol("rainbow", against="rainbow,life_loss=terminal").comparable
        'no'
    """
    ours, said = _preset(protocol)
    options = {"protocol": ours.protocol.name}
    if against is None:
        return _show(ours, options, said)
    theirs, more = _preset(against)
    options["against"] = theirs.protocol.name
    return _diff(ours.protocol, theirs.protocol, options, said + more)


def _preset(given: Any) -> tuple[Preset, tuple[Diagnostic, ...]]:
    if isinstance(given, str | os.PathLike | Protocol):
        return get_preset(given), ()
    found = detect(given)
    evidence = Evidence(f"its wrappers, innermost first: {', '.join(found.wrappers)}")
    protocol = replace(found.protocol, name=found.task or "the environment")
    return Preset(protocol, evidence=dict.fromkeys(protocol.stated(), evidence)), found.diagnostics


def _deciding(*protocols: Protocol) -> tuple[str, ...]:
    """A protocol names no benchmark, so the fields that it states must tell."""
    stated = {field for protocol in protocols for field in protocol.stated()}
    known = (suite.deciding_fields for suite in BENCHMARKS.values())
    return max(known, key=lambda fields: (len(stated.intersection(fields)), len(fields)))


def _show(
    preset: Preset, options: dict[str, Any], said: tuple[Diagnostic, ...]
) -> Result[dict[str, Any]]:
    protocol = preset.protocol
    gaps = gaps_of(protocol) if "action_set" in _deciding(protocol) else []
    chosen = {gap.field: gap.chosen for gap in gaps}
    values = {"games": preset.games} | {field: getattr(protocol, field) for field in FIELD_KINDS}
    rows = []
    for field, value in values.items():
        if value is None and field not in chosen:
            continue
        evidence = preset.evidence.get(field, Evidence(""))
        rows.append(
            {
                "field": field,
                "value": value,
                "status": "unstated" if value is None else evidence.status,
                "source": evidence.source or None,
                "remark": evidence.remark or None,
                "chosen": chosen.get(field),
            }
        )
    methods = methods_paragraph(protocol)
    return Result(
        "protocols show",
        [row | {"value": _plain(row["value"])} for row in rows],
        lambda: show_document(preset, rows, gaps, methods),
        options=options,
        diagnostics=said,
        extra={"protocol": protocol, "methods": methods},
    )


def _diff(
    ours: Protocol, theirs: Protocol, options: dict[str, Any], said: tuple[Diagnostic, ...]
) -> Result[dict[str, Any]]:
    deciding = _deciding(ours, theirs)
    verdict = judge(ours, theirs, deciding)
    deciding += (*verdict.unstated, *(item.field for item in verdict.differences))
    rows = [
        {"field": field, "value": left, "against_value": right, "deciding": field in deciding}
        for field in FIELD_KINDS
        if (left := getattr(ours, field)) != (right := getattr(theirs, field))
    ]
    names = (ours.name or "ours", theirs.name or "theirs")
    return Result(
        "protocols diff",
        [{key: _plain(value) for key, value in row.items()} for row in rows],
        lambda: diff_document(names, rows, verdict),
        options=options,
        diagnostics=said,
        extra={
            "comparable": verdict.comparable,
            "differences": [difference.field for difference in verdict.differences],
            "unstated": verdict.unstated,
        },
    )


def describe_environment(env: str, against: str | None = None) -> Result[dict[str, Any]]:
    """As `describe_protocol`, for a Gymnasium id or `module:name` of a function that makes one."""
    require_extra("train", "Detecting a protocol", "gymnasium")
    from rlgauge.evaluation.agents import describe_failure

    try:
        made = _make(env)
    except RlgaugeError:
        raise
    except Exception as error:
        remedy = "Give a Gymnasium id, or module:name of a function that takes no arguments."
        raise InputError(f"cannot be made: {describe_failure(error)}", remedy, env) from error
    detect(made)  # says what it is, if it is not an environment
    with closing(made):
        return describe_protocol(made, against)


def _make(env: str) -> Any:
    from importlib.util import find_spec

    import gymnasium

    from rlgauge.evaluation.agents import find_named

    if find_spec("ale_py"):
        import ale_py  # registers the Atari ids

        ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)
    module, _, name = env.rpartition(":")
    if module and name.isidentifier():
        found = find_named(env, str(Path.cwd()))
        return found() if callable(found) else found
    return gymnasium.make(env)
