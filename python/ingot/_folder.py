"""The files of a built model."""

import json
import os
import shutil
import signal
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from ._errors import Error
from ._runtime import __version__

_ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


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


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Signals that would end the process wait until the end. Only the main thread can arrange that."""
    caught: list[int] = []
    in_main = threading.current_thread() is threading.main_thread()
    numbers = [each for each in _ENDING_SIGNALS if in_main and signal.getsignal(each) is not None]
    earlier = {number: signal.signal(number, lambda which, _: caught.append(which)) for number in numbers}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
        for each in caught:
            signal.raise_signal(each)


def _move_all(moves: Iterable[tuple[Path, Path]]) -> None:
    """Or none, if one fails."""
    with ExitStack() as undo:
        for start, end in moves:
            start.replace(end)
            undo.callback(end.replace, start)
        undo.pop_all()


def copy_files(report: dict[str, Any], source: Path, destination: Path, changed: Mapping[str, bytes]) -> list[Path]:
    """Some may have `changed` contents. They replace the model's earlier files all together, or not at all."""
    paths = [destination / Path(name).name for name in report["module"]["files"]]
    for path in filter(Path.is_dir, paths):
        raise Error(f"cannot write {path}: it is a folder")
    earlier = _earlier_files(destination, report["module"]["name"]).union(paths)
    destination.mkdir(parents=True, exist_ok=True)
    with _uninterrupted(), tempfile.TemporaryDirectory(prefix=".ingot-", dir=destination) as drafts:
        for name in (path.name for path in paths):
            if name in changed:
                Path(drafts, name).write_bytes(changed[name])
            elif (source / name).is_file():
                shutil.copy(source / name, drafts)
            else:
                raise Error(f"{source / name} is missing; compile the model again")
        departures = [(path, Path(drafts, f"{path.name}~")) for path in earlier if path.is_file()]
        _move_all(departures + [(Path(drafts, path.name), path) for path in paths])
    return paths


def _earlier_files(folder: Path, name: str) -> set[Path]:
    """What an earlier save() wrote for a model of this name."""
    try:
        return {folder / Path(file).name for file in read_report(folder, name)["module"]["files"]}
    except Error:
        return set()
