"""The flags of every command that reads curves."""

from rlgauge.cli.flags import with_flags
from rlgauge.readers.options import Settings

reading_flags = with_flags("Reading", Settings)
