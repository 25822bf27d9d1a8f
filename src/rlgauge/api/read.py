"""`read`: learning curves from any source."""

from typing import Unpack

from rlgauge.api.ask import ConfigFile, configurable
from rlgauge.model.curves import Curves
from rlgauge.readers.options import ReadOptions, parse_options
from rlgauge.sources.config import Config
from rlgauge.sources.load import Source
from rlgauge.sources.sides import open_sides
from rlgauge.views.terminal import progress_bar

__all__ = ["ReadOptions", "Source", "read"]


@configurable
def read(
    source: "Source | None" = None, *, config: ConfigFile = None, **options: Unpack[ReadOptions]
) -> Curves:
    """Read learning curves from logs, tables, figures, frames or labelled arrays.

    Formats are recognised by content, and x is converted to frames where its unit is known.
    Every choice made is in the result's `notes`, and everything left out in its `warnings`.

    Args:
        source: A file, folder, archive or glob (`-` is standard input); a pandas or polars
            frame; a mapping such as `{"frames": x, "score": runs_by_checkpoints}`; `Curves`;
            or a list of these.
        config: A TOML file of options, labels and order.
        **options: The flags of `rlgauge inspect`, with underscores: `x`, `y`, `unit`,
            `action_repeat`, `algorithm`, `task`, `benchmark`, `protocol`, `where`, `columns`,
            `pattern`, `x_multiplier`, `warmup`, `episode_length`, `episode_window`, `repeats`,
            `decimal`, `sheet`, `page` and `skip_unreadable`.

    Example:
        >>> read({"frames": [0, 1000], "score": [[1, 5], [2, 7]]}, algorithm="mine", task="pong")
        <Curves: 2 runs of mine on pong>
    """
    assert source is not None and isinstance(config, Config)
    with progress_bar("Reading") as progress:
        return open_sides(source, parse_options(options), config=config, progress=progress).ours
