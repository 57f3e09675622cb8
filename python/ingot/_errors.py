"""What the package raises and warns of."""

import difflib
import sys
import warnings
from collections.abc import Iterable
from pathlib import Path
from types import FrameType

_PACKAGE = f"{Path(__file__).parent}/"


class Error(Exception):
    """Ingot refused a model or an option, or a call failed. The message says why."""

    __module__ = "ingot"


class InputError(Error, ValueError):
    """A call's arguments do not fit the model."""

    __module__ = "ingot"


class Note(UserWarning):
    """Something was done that may not be meant, such as rounding an input."""

    __module__ = "ingot"


def did_you_mean(typed: object, known: Iterable[str]) -> str:
    """The end of a message, which is empty if no name is near."""
    return "".join(f"; did you mean '{name}'?" for name in difflib.get_close_matches(str(typed), list(known), 1))


def note(text: str) -> None:
    """Warn at the caller's own line, so that Python shows it once for each."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(text, Note, stacklevel=level)
