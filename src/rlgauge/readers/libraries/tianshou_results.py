"""Tianshou's benchmark results: each agent's mean and deviation over seeds."""

from dataclasses import replace

from rlgauge.model.text import name_key
from rlgauge.model.units import Unit
from rlgauge.readers.columns import describe
from rlgauge.readers.content import Content
from rlgauge.readers.formats.long_table import group_rows, has_layout
from rlgauge.readers.log import Format
from rlgauge.readers.options import Settings
from rlgauge.readers.trace import Trace

_ON_POLICY = ("a2c", "acktr", "npg", "ppo", "reinforce", "trpo")
_WARMUP = "Tianshou's off-policy runs leave their warm-up out of 'env_step'"


def _read(file: Content, settings: Settings) -> list[Trace]:
    table = file.table.where(settings.where)
    x, y = table.column(settings.x or "env_step"), table.column(settings.y or "rew")
    mean, spread = table.numbers(y), table.numbers(table.column("rew_std"))
    whole = Trace(
        x=table.numbers(x), y=mean, **describe(x, y), low=mean - spread, high=mean + spread
    )
    whole = replace(whole, unit=Unit.AGENT_STEPS, returns="evaluation", per_episode=False)
    whole.seed, whole.stated = "mean", {"summary_runs": 0}
    traces = []
    for names, rows in group_rows(table, settings):
        agent = names.get("algorithm")
        lacks_warmup = name_key(agent or "") not in _ON_POLICY
        traces.append(replace(whole.take(rows), algorithm=agent, diagnostics=table.diagnostics))
        traces[-1].missing_warmup = _WARMUP if lacks_warmup else ""
    return traces


FORMAT = Format(
    "Tianshou results",
    lambda file: has_layout(file.table, "env_step", "rew", "rew_std", "Agent"),
    _read,
)
