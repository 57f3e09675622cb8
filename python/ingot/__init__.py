"""Compiles a trained model to standalone C++, and calls that on NumPy arrays.

>>> model = ingot.compile("model.onnx")
>>> scores = model(pixels)
>>> model.save("generated")
"""

from ._compile import compile
from ._errors import Error, InputError, Note
from ._model import Model, load
from ._options import Options
from ._ports import Port
from ._runtime import __version__

__all__ = ["Error", "InputError", "Model", "Note", "Options", "Port", "__version__", "compile", "load"]
