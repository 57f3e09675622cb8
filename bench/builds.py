"""Builds native code, and keeps what it has built in build/bench/cache under a hash of all that went into it."""

import ctypes
import functools
import hashlib
import os
import shlex
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from native import ROOT, output_of

CACHE = ROOT / "build" / "bench" / "cache"


@functools.cache
def digest_at(path: Path, modified: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest(part: object) -> str:
    """A file counts by its contents, and anything else by its text."""
    return digest_at(part, part.stat().st_mtime_ns) if isinstance(part, Path) else str(part)


def cached(parts: Iterable[object], make: Callable[[Path], object]) -> Path:
    """The file or folder that `make` writes, which it is asked for only once for the same parts."""
    path = CACHE / hashlib.sha256(repr([digest(part) for part in parts]).encode()).hexdigest()[:24]
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            make(made := Path(folder) / "made")
            if not path.exists():
                made.rename(path)
    return path


@functools.cache
def version_of(compiler: str = "") -> str:
    return output_of(*command_of(compiler), "--version").splitlines()[0]


def command_of(compiler: str = "") -> list[str]:
    return shlex.split(compiler or os.environ.get("CXX") or "c++")


def compile_command(flags: Sequence[str], compiler: str = "") -> list[str]:
    """As `ingot run` has it. Hidden symbols are reached directly, in a library as they would be in a program."""
    own = shlex.split(os.environ.get("CXXFLAGS", ""))
    return [*command_of(compiler), "-std=c++17", "-O2", *flags, *own, "-fPIC", "-fvisibility=hidden"]


def build_object(source: Path, flags: Sequence[str] = (), compiler: str = "", headers: Iterable[Path] = ()) -> Path:
    """It is built again when the source or one of `headers` changes."""
    command = compile_command(flags, compiler)
    parts = [version_of(compiler), *command, source, *sorted(headers)]
    return cached(parts, lambda path: output_of(*command, "-c", source, "-o", path))


def link(inputs: Sequence[object], compiler: str = "") -> Path:
    """Files here are known by their paths, which for the cache's own says what they hold."""
    command = [*compile_command([], compiler), *map(str, inputs)]
    return cached(command, lambda path: output_of(*command, "-o", path))


def build_helper(source: Path, flags: Sequence[str] = ()) -> Path:
    """One of the benchmark's own sources."""
    return build_object(source, flags, headers=source.parent.glob("*.h"))


def build_library(source: Path, flags: Sequence[str] = (), linked: Sequence[object] = ()) -> ctypes.CDLL:
    return ctypes.CDLL(str(link(["-shared", build_helper(source, flags), *linked])))
