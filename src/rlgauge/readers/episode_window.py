"""The trailing mean that makes a curve of single episodes' returns."""

from dataclasses import replace

import numpy as np

from rlgauge.model.remarks import Remarks
from rlgauge.readers.options import Settings
from rlgauge.readers.order import rising
from rlgauge.readers.trace import Trace

_USUAL_EPISODES = 10  # as many episodes as an evaluation usually averages


def choose_window(trace: Trace, settings: Settings, remarks: Remarks) -> int | None:
    """The episodes to average over, where each point is one episode."""
    asked = settings.episode_window
    if trace.per_episode:
        return asked or _USUAL_EPISODES
    if trace.per_episode is False or trace.low is not None:
        if asked:
            text = "--episode-window does not apply to returns that are already means"
            remarks.note(trace.source, text)
        return None
    gaps = np.diff(np.sort(trace.x))
    if not asked and len(gaps) >= 20:
        usual = np.median(gaps)
        if gaps.mean() > 10 * usual or (abs(gaps - usual) > 0.1 * usual).mean() > 0.5:
            text = (
                "x is irregular, as it is with one point per episode; if so, average with"
                " --episode-window, since a lucky episode makes a crossing early"
            )
            remarks.warn(trace.source, text)
    return asked


def trailing_mean(trace: Trace, window: int, remarks: Remarks) -> Trace:
    """Only full windows count, or one lucky first episode would be a crossing."""
    if len(trace.y) < window:
        text = f"runs of fewer than {window} episodes, each read as one point at their mean"
        remarks.warn(trace.source, text, 1)
    else:
        text = (
            f"each point is the mean return of the last {window} episodes, so the curve lags"
            f" by about {(window - 1) / 2:g}; --episode-window sets the number"
        )
        remarks.note(None, text if window > 1 else "each point is the return of one episode")
    window = min(window, len(trace.y))
    means = np.lib.stride_tricks.sliding_window_view(trace.y, window).mean(axis=1)
    trace = replace(trace.take(slice(window - 1, None)), y=means)
    # Parallel episodes can end on the same step. The last mean there takes them all in.
    if window > 1:
        return trace.take(np.append(np.diff(trace.x) > 0, True))
    return rising(trace, remarks)
