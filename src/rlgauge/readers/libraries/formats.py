"""The files that only one library writes. Those that are no table come first."""

from rlgauge.readers.libraries import (
    dopamine_baselines,
    dopamine_log,
    dreamer_scores,
    marl_eval,
    mrq,
    sb3_monitor,
    tianshou_results,
)

FORMATS = (
    dopamine_log.FORMAT,
    mrq.FORMAT,
    dreamer_scores.FORMAT,
    marl_eval.FORMAT,
    sb3_monitor.FORMAT,
    dopamine_baselines.FORMAT,
    tianshou_results.FORMAT,
)
