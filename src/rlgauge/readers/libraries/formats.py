"""The files that only one library writes. Those that are no table come first."""

from rlgauge.readers.libraries import (
    dopamine_baselines,
    dreamer_scores,
    json_logs,
    marl_eval,
    metric_tables,
    mrq,
    pickles,
    sb3_monitor,
    tianshou_results,
)

FORMATS = (
    pickles.DOPAMINE,
    pickles.MUSHROOM,
    pickles.LISTS,
    mrq.FORMAT,
    dreamer_scores.FORMAT,
    marl_eval.FORMAT,
    json_logs.PYMARL,
    json_logs.TRAINER_STATE,
    metric_tables.TORCHRL,
    metric_tables.D3RLPY,
    metric_tables.XUANCE,
    sb3_monitor.FORMAT,
    dopamine_baselines.FORMAT,
    tianshou_results.FORMAT,
)
