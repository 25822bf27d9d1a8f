"""The collector now lives in `rlgauge.model.remarks`."""

from rlgauge.model.remarks import Remarks

__all__ = ["Remarks"]
