"""The files of a built model."""

import json
import os
import shutil
import tempfile
import weakref
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ._errors import Error
from ._runtime import __version__


def _remove(path: Path, owner: int) -> None:
    if os.getpid() == owner:  # A forked process must leave it to its parent.
        shutil.rmtree(path, ignore_errors=True)


class Folder:
    """A private folder that goes with the last model that uses it."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="ingot-"))
        weakref.finalize(self, _remove, self.path, os.getpid())


def read_report(folder: Path, name: str | None = None) -> dict[str, Any]:
    """Without a name, the folder must hold one model."""
    paths = sorted(folder.glob("*.module.json"))
    names = [path.name.partition(".")[0] for path in paths]
    if len(names) != 1 if name is None else name not in names:
        wish = "give one as name=" if name is None else f"'{name}' is not among them"
        found = f"the models {', '.join(names)}; {wish}" if names else "no model that save() wrote"
        raise Error(f"{folder} holds {found}")
    path = paths[0 if name is None else names.index(name)]
    try:
        report: dict[str, Any] = json.loads(path.read_bytes())
        version = report["module"]["version"]
    except (ValueError, KeyError, TypeError):
        raise Error(f"{path} is damaged; compile the model again") from None
    if version != __version__:
        raise Error(f"{path} is from Ingot {version}, and this is {__version__}; compile the model again")
    return report


def copy_files(report: dict[str, Any], source: Path, destination: Path, changed: Mapping[str, bytes]) -> list[Path]:
    """Some may have `changed` contents. No earlier file is replaced until all the new ones are written in full."""
    names = [Path(name).name for name in report["module"]["files"]]
    destination.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=destination) as drafts:
        for name in names:
            if name in changed:
                Path(drafts, name).write_bytes(changed[name])
            elif (source / name).is_file():
                shutil.copy(source / name, drafts)
            else:
                raise Error(f"{source / name} is missing; compile the model again")
        return [Path(drafts, name).replace(destination / name) for name in names]


def earlier_files(folder: Path, name: str) -> set[Path]:
    """What an earlier save() wrote for a model of this name."""
    try:
        return {folder / Path(file).name for file in read_report(folder, name)["module"]["files"]}
    except Error:
        return set()
