"""Decision tables and stream filters, compiled to indexed native code.

model = rowmatch.Model.load("model.toml")
model.match({"age": 45, "gender": "Male", "isBigSpender": True})
model.apply(frame)
"""

from . import reports
from ._live import LiveModel
from ._model import Decision, Model, ModelWarning, analyze
from ._native import VERSION, Error, EventError, FrameError, ModelError

__version__ = VERSION
__all__ = [
    "Decision",
    "Error",
    "EventError",
    "FrameError",
    "LiveModel",
    "Model",
    "ModelError",
    "ModelWarning",
    "analyze",
    "reports",
]
