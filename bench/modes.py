"""The comparisons that can be asked for. Each turns models into the entries of one or two sections."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from contest import Contest, against_peers, peers_of
from gemm import gemm_contests
from open_sizes import at_run_time, batched
from results import INGOT_TITLE, Entry, Row
from start import Start
from timing import Patience
from workloads import Workload

BATCH = 16
THREADS = 2
COMPILERS = {"GCC": "g++", "Clang": "clang++-19"}

Sections = dict[str, Sequence[Entry]]


@dataclass(frozen=True)
class Setup:
    workloads: Sequence[Workload]
    # Where some of them have a case of their own at the larger batch, by name.
    batches: dict[str, Workload]
    target: str
    threads: int
    # For generated models.
    folder: Path


def by_format(workloads: Sequence[Workload], target: str, suffix: str = "") -> Sections:
    return {
        key + suffix: [against_peers(each, target) for each in workloads if each.is_tflite() == (key == "tflite")]
        for key in ("onnx", "tflite")
    }


def models(setup: Setup) -> Sections:
    """Ingot beside the peers, on one thread (the default)"""
    return by_format(setup.workloads, setup.target)


def batch(setup: Setup) -> Sections:
    """the same at batch 16, for the models that leave their first axis open"""
    larger = [setup.batches.get(each.name) or batched(each, BATCH) for each in setup.workloads]
    return by_format([each for each in larger if each], setup.target, "-batch")


def threads(setup: Setup) -> Sections:
    def contest(workload: Workload) -> Contest:
        pooled = workload.with_flags("--threads", str(setup.threads))
        builds = {f"{INGOT_TITLE} on {setup.threads} threads": pooled, f"{INGOT_TITLE} on one": workload}
        return Contest(workload.name, setup.target, builds, peers_of(workload))

    return {"threads": [contest(each) for each in setup.workloads]}


def sizes(setup: Setup) -> Sections:
    """each size that a model leaves open, given at run time against fixed"""
    return {
        "sizes": [
            Contest(
                bounded.name, setup.target, {f"{INGOT_TITLE}, fixed": fixed, f"{INGOT_TITLE}, at run time": bounded}
            )
            for fixed in setup.workloads
            for bounded in at_run_time(fixed)
        ]
    }


def compilers(setup: Setup) -> Sections:
    """the emitted code as GCC and as Clang build it"""

    def builds(workload: Workload) -> dict[str, Workload]:
        return {f"{INGOT_TITLE} by {name}": replace(workload, compiler=command) for name, command in COMPILERS.items()}

    return {"compilers": [Contest(each.name, setup.target, builds(each)) for each in setup.workloads]}


class HeldToAvx2(Contest):
    def measure(self, patience: Patience) -> Row:
        """It has a process of its own, in which no peer has yet looked at the processor."""
        for kind in self.peers:
            if kind.avx2_environment:
                os.environ.update(kind.avx2_environment)
                kind.title += " held to AVX2"
        return super().measure(patience)


def avx2(setup: Setup) -> Sections:
    """the target avx2, with the peers held to AVX2 where they can be"""
    return {"avx2": [HeldToAvx2(each.name, "avx2", {INGOT_TITLE: each}, peers_of(each)) for each in setup.workloads]}


def gemm(setup: Setup) -> Sections:
    """square and odd matrix products, beside Eigen and the peak"""
    return {"gemm": list(gemm_contests(setup.target, setup.folder))}


def start(setup: Setup) -> Sections:
    """process start to first result, and program size, beside ONNX Runtime"""
    return {"start": [Start(each.name, setup.target, each) for each in setup.workloads if not each.is_tflite()]}


# Those that a flag of their name turns on. Their descriptions are its help.
MODES: Sequence[Callable[[Setup], Sections]] = (models, batch, sizes, compilers, avx2, gemm, start)
