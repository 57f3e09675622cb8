"""Runs the compiler, which the wheel installs as a program beside the environment's `python`."""

import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from . import _runtime
from ._errors import Error, note

_CANNOT_LOAD = 127
_SPELLING = '\nIn Python, a flag such as --dim batch=1 is the option dim={"batch": 1}.'


def _find_program() -> Path:
    # That is so under a virtual environment, --user, --prefix and --target alike.
    for prefix in Path(_runtime.__file__).parents:
        if (prefix / "bin" / "ingot").is_file():
            return prefix / "bin" / "ingot"
    raise Error("the program bin/ingot, which is part of this package, is missing; install the package again")


def run_program(arguments: Sequence[str]) -> None:
    """Its notes become warnings, and its refusal an Error."""
    done = subprocess.run([_find_program(), *arguments], capture_output=True, text=True, errors="replace", check=False)
    notes, _, refusal = done.stderr.partition("ingot: error: ")
    if done.returncode == _CANNOT_LOAD:
        raise Error(f"{notes.strip()}\nInstall that library; on Debian and Ubuntu: apt install libarchive13")
    if done.returncode != 0 and not refusal:
        raise Error(f"the compiler ended with status {done.returncode}\n{notes}".strip())
    for text in filter(None, re.split(r"(?m)^ingot: note: ", notes)):
        note(text.strip())
    if refusal:
        refusal = refusal.partition("\nSee `ingot ")[0].strip()
        raise Error(refusal + (_SPELLING if re.search(r"--[a-z-]+ \S+=", refusal) else ""))
