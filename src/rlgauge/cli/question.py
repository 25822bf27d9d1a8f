"""The flags that the commands on curves share."""

from rlgauge.cli.flags import with_flags
from rlgauge.model.question import Kept, Question, Sampling

scope_flags = with_flags("Scope", Question, sort_key=5)
sampling_flags = with_flags("Resampling", Sampling, sort_key=8)
config_flag = with_flags("Reading", Kept)
