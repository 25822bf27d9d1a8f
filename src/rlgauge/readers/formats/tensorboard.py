"""TensorBoard event files, read without TensorFlow."""

from rlgauge.model.errors import unreadable
from rlgauge.model.remarks import Remark
from rlgauge.model.units import Unit
from rlgauge.readers.content import Content
from rlgauge.readers.formats.event_records import is_record_start, read_scalars
from rlgauge.readers.options import Settings
from rlgauge.readers.tags import is_wanted, tagged_trace
from rlgauge.readers.text import CUT_SHORT
from rlgauge.readers.trace import Format, Trace, is_consecutive, join_traces

# Tags that mark a library whose step is known to count calls to the environment.
_AGENT_STEP_TAGS = {
    "rollout/ep_rew_mean": "Stable-Baselines3",
    "eval/mean_reward": "Stable-Baselines3",
    "charts/episodic_return": "CleanRL",
    "test/env_step": "Tianshou",
    "train/env_step": "Tianshou",
    "ray/tune/episode_reward_mean": "RLlib",
    "ray/tune/env_runners/episode_return_mean": "RLlib",
}


def _claims(file: Content) -> bool:
    # The name settles it only for a file whose start is damaged or not yet written.
    return is_record_start(file.head) or ".tfevents." in file.member.parts[-1]


def _read(file: Content, settings: Settings) -> list[Trace]:
    try:
        with file.path.open("rb") as stream:
            scalars = read_scalars(stream, lambda tag: is_wanted(tag, settings), file.name)
    except OSError as error:
        raise unreadable(error, file.name) from error
    trace = tagged_trace(scalars.series, list(scalars.tags), settings, file.name)
    trace.started = scalars.started
    if scalars.cut_at is not None:
        trace.warnings += (CUT_SHORT,)
    library = next((name for tag, name in _AGENT_STEP_TAGS.items() if tag in scalars.tags), None)
    is_open = trace.x_field == "step" and trace.unit == Unit.AS_LOGGED
    if library and is_open and not is_consecutive(trace.x):
        trace.unit = Unit.AGENT_STEPS
        trace.notes += (
            Remark("the step counts agent steps, as the tags are those of {}", library),
        )
    return [trace]


def _merge(files: list[Trace]) -> list[Trace]:
    return [join_traces(sorted(files, key=lambda trace: trace.started))]


FORMAT = Format("TensorBoard events", _claims, _read, _merge)
