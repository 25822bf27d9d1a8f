"""The flags that `measure` and `compare` share."""

from dataclasses import dataclass

from rlgauge.cli.flags import with_flags
from rlgauge.model.options import declare


@dataclass(frozen=True, kw_only=True)
class Rules:
    """How a crossing is found, and what it can be set against."""

    rule: str | None = declare(
        "steady (the default, which removes the luck of noise), first, sustained or monotone."
    )
    window: str | None = declare(
        "Samples for which the sustained rule must hold; by default a tenth of the run."
    )
    study: tuple[str, ...] = declare(
        "A study file whose results join the record; may be repeated.", kind="many"
    )


rule_flags = with_flags("Method", Rules, sort_key=6)
