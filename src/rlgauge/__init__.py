"""Measure the sample efficiency of reinforcement-learning agents, and the field's progress.

The names in `__all__` are the whole public interface. They load on first use, so that the
command starts quickly and the base install never touches an optional dependency.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from rlgauge.model.version import VERSION

if TYPE_CHECKING:
    from rlgauge.api.benchmarks import benchmarks as benchmarks
    from rlgauge.api.compare import compare as compare
    from rlgauge.api.digitize import digitize as digitize
    from rlgauge.api.evaluate import evaluate as evaluate
    from rlgauge.api.inspect import inspect as inspect
    from rlgauge.api.ledger import ledger as ledger
    from rlgauge.api.make_env import make_env as make_env
    from rlgauge.api.measure import measure as measure
    from rlgauge.api.plot import plot as plot
    from rlgauge.api.progress import progress as progress
    from rlgauge.api.protocols import describe_protocol as describe_protocol
    from rlgauge.api.read import read as read
    from rlgauge.api.result import Result as Result
    from rlgauge.api.review import review as review
    from rlgauge.api.scores import scores as scores
    from rlgauge.api.trend import trend as trend
    from rlgauge.api.tune import tune as tune
    from rlgauge.api.writeup import writeup as writeup
    from rlgauge.model.curves import Curves as Curves
    from rlgauge.model.errors import RlgaugeError as RlgaugeError
    from rlgauge.model.protocol import Protocol as Protocol
    from rlgauge.protocols.detect import detect_protocol as detect_protocol
    from rlgauge.training.evaluator import Evaluator as Evaluator
    from rlgauge.training.meter import Meter as Meter
    from rlgauge.training.vector_meter import VectorMeter as VectorMeter

__version__ = VERSION

_HOMES = {
    "Curves": "model.curves",
    "Protocol": "model.protocol",
    "Result": "api.result",
    "RlgaugeError": "model.errors",
    "read": "api.read",
    "inspect": "api.inspect",
    "measure": "api.measure",
    "compare": "api.compare",
    "scores": "api.scores",
    "plot": "api.plot",
    "writeup": "api.writeup",
    "review": "api.review",
    "trend": "api.trend",
    "progress": "api.progress",
    "digitize": "api.digitize",
    "evaluate": "api.evaluate",
    "make_env": "api.make_env",
    "detect_protocol": "protocols.detect",
    "benchmarks": "api.benchmarks",
    "describe_protocol": "api.protocols",
    "Meter": "training.meter",
    "VectorMeter": "training.vector_meter",
    "Evaluator": "training.evaluator",
    "ledger": "api.ledger",
    "tune": "api.tune",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'rlgauge' has no attribute {name!r}")
    from rlgauge.model.errors import MissingExtraError

    try:
        return getattr(import_module(f"rlgauge.{_HOMES[name]}"), name)
    except MissingExtraError as error:
        # It fails when called, so that `help(rlgauge)` and `import *` work without the extra.
        def unavailable(*args: object, _error: Exception = error, **kwargs: object) -> None:
            raise _error

        return unavailable


def __dir__() -> list[str]:
    return [*_HOMES, "__version__"]
