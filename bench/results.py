"""What was measured, as data that is kept in JSON, and the loop that gathers it."""

import json
import multiprocessing
import os
import re
import sys
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Protocol

from builds import version_of
from emitted import describe
from native import ROOT, BenchError
from timing import Patience, timer
from workloads import Workload

SAMPLE = ROOT / "samples" / "digits" / "model.onnx"
# Those of Ingot's other builds start with it too.
INGOT_TITLE = "Ingot"
FORK = multiprocessing.get_context("fork")


@dataclass
class Row:
    # The median for a call, by contender. Ingot's builds come first.
    us: dict[str, float] = field(default_factory=dict)
    rounds: int = 0
    multiply_adds: float = 0
    # What those would take at the measured peak of one core.
    floor_us: float = 0
    bytes: dict[str, int] = field(default_factory=dict)
    # Why, by peer.
    left_out: dict[str, str] = field(default_factory=dict)

    def ours(self) -> list[float]:
        return [us for title, us in self.us.items() if title.startswith(INGOT_TITLE)]

    def peers(self) -> dict[str, float]:
        return {title: us for title, us in self.us.items() if not title.startswith(INGOT_TITLE)}

    def speed_up(self) -> float:
        return min(self.peers().values()) / self.ours()[0]


@dataclass
class Section:
    setting: str
    rows: dict[str, Row] = field(default_factory=dict)
    # Why, by model.
    failures: dict[str, str] = field(default_factory=dict)

    def update(self, newer: "Section") -> None:
        """Figures from another machine or compiler are not mixed with these."""
        if newer.setting != self.setting:
            self.setting, self.rows, self.failures = newer.setting, {}, {}
        self.rows = {name: row for name, row in self.rows.items() if name not in newer.failures} | newer.rows
        self.failures = {name: why for name, why in self.failures.items() if name not in newer.rows} | newer.failures


def read_results(path: Path) -> dict[str, Section]:
    stored = json.loads(path.read_text()) if path.exists() else {}
    return {
        key: Section(each["setting"], {name: Row(**row) for name, row in each["rows"].items()}, each["failures"])
        for key, each in stored.items()
    }


def add_results(path: Path, key: str, section: Section) -> None:
    sections = read_results(path)
    sections.setdefault(key, Section(section.setting)).update(section)
    path.write_text(json.dumps({key: asdict(each) for key, each in sections.items()}, indent=1) + "\n")


def describe_setting(target: str) -> str:
    facts = dict(re.findall(r"^(.*?)\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    model = [f"{key} {facts[key]}" for key in ("cpu family", "model") if key in facts]
    processor = ", ".join([facts.get("model name", os.uname().machine), *model, f"{os.cpu_count()} cores"])
    return f"{processor}; target `{describe(Workload('sample', SAMPLE), target)['target']}`; {version_of()}"


class Entry(Protocol):
    """What makes one row."""

    @property
    def name(self) -> str: ...

    def prepare(self) -> None:
        """Fill the cache of builds."""

    def measure(self, patience: Patience) -> Row: ...


def prepare(entries: Sequence[Entry]) -> dict[str, str]:
    """On all cores. Gives why each that failed did."""
    timer()
    with ProcessPoolExecutor(mp_context=FORK) as pool:
        futures = {entry.name: pool.submit(entry.prepare) for entry in entries}
    failures = {}
    for name, future in futures.items():
        try:
            future.result()
        except BenchError as error:
            failures[name] = str(error)
            print(f"{name}: {error}", file=sys.stderr)
    return failures


def measure_apart(entry: Entry, patience: Patience) -> Row:
    """In a process of its own, which takes the peers' memory and threads with it, and may crash."""
    with ProcessPoolExecutor(1, FORK) as pool:
        try:
            return pool.submit(entry.measure, patience).result()
        except BrokenProcessPool as error:
            raise BenchError("a contender crashed") from error


def gather(entries: Sequence[Entry], target: str, patience: Patience) -> Section:
    section = Section(describe_setting(target), failures=prepare(entries))
    for entry in entries:
        if entry.name in section.failures:
            continue
        try:
            row = section.rows[entry.name] = measure_apart(entry, patience)
            notes = [f"{title} {us:,.2f} µs" for title, us in row.us.items()]
            notes += [f"{title} is left out ({why})" for title, why in row.left_out.items()]
        except BenchError as error:
            notes = [section.failures.setdefault(entry.name, str(error))]
        print(f"{entry.name}: {', '.join(notes)}", file=sys.stderr, flush=True)
    return section
