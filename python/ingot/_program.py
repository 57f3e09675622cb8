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


def _run(command: Sequence[str | Path]) -> tuple[int, str]:
    """Gives the status and the standard error."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, errors="replace") as process:
        try:
            errors = process.communicate()[1]
        finally:
            process.terminate()  # subprocess.run would kill it, which leaves its temporary files behind.
    return process.returncode, errors


def run_program(arguments: Sequence[str]) -> None:
    """Its notes become warnings, and its refusal an Error."""
    status, errors = _run([_find_program(), *arguments])
    notes, _, refusal = f"\n{errors}".partition("\ningot: error: ")
    if status == _CANNOT_LOAD:
        raise Error(f"{notes.strip()}\nInstall that library; on Debian and Ubuntu: apt install libarchive13")
    if status != 0 and not refusal:
        raise Error(f"the compiler ended with status {status}\n{notes}".strip())
    for text in filter(None, re.split(r"(?m)^ingot: note: ", notes.strip())):
        note(text.strip())
    if refusal:
        refusal = refusal.partition("\nSee `ingot ")[0].strip()
        raise Error(refusal + (_SPELLING if re.search(r"--[a-z-]+ \S+=", refusal) else ""))
