"""One model, built in one or more ways by Ingot and run by the peers: checked, and then timed in turns."""

import statistics
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from checks import check_agreement, check_stored_answers, checked_peer, run_steps, same_hop, same_steps
from constants import with_constants
from emitted import Emitted, describe, library_of
from litert_compiled import LiteRtCompiled
from litert_peer import LiteRtInterpreter
from native import BenchError
from onnx_runtime import OnnxRuntime
from openvino_peer import OpenVino, OpenVinoOnTflite
from peak import floor_of
from peer import Peer
from results import INGOT_TITLE, Row
from timing import Contender, Patience, take_turns
from workloads import Workload, constant_inputs

# The first one's answers decide whether Ingot's are right. Another is left out where it fails.
ONNX_PEERS: Sequence[type[Peer]] = (OnnxRuntime, OpenVino)
TFLITE_PEERS: Sequence[type[Peer]] = (LiteRtInterpreter, LiteRtCompiled, OpenVinoOnTflite)


def named(workload: Workload) -> Workload:
    """With the model's own names for its arrays."""
    if "arr_0" not in workload.inputs:
        return workload
    return workload.with_input_names(
        [port["name"] for port in describe(replace(workload, inputs={}), "portable")["inputs"]]
    )


@dataclass(frozen=True)
class Contest:
    name: str
    target: str
    # By title. The others and the peers must agree with the first, and the peers get as many threads as it has.
    builds: dict[str, Workload]
    peers: Sequence[type[Peer]] = ()

    def prepare(self) -> None:
        for workload in self.builds.values():
            library_of(workload, self.target)
        floor_of(describe(next(iter(self.builds.values())), self.target))
        for kind in self.peers:
            kind.prepare()

    def measure(self, patience: Patience) -> Row:
        ours = {title: Emitted(workload, self.target) for title, workload in self.builds.items()}
        workload, first = next(iter(self.builds.values())), next(iter(ours.values()))
        row = Row(multiply_adds=first.report["multiply_adds"])
        contenders: dict[str, Contender] = {**ours, **self._checked_peers(workload, ours, row)}
        floor = floor_of(first.report)
        samples = take_turns([*contenders.values(), *(loop for loop, _ in floor)], patience, workload.threads() > 1)
        medians = [statistics.median(times) for times in samples]
        row.us = dict(zip(contenders, medians, strict=False))
        row.floor_us = sum(calls * us for (_, calls), us in zip(floor, medians[len(contenders) :], strict=True))
        row.rounds = len(samples[0])
        return row

    def _checked_peers(self, workload: Workload, ours: dict[str, Emitted], row: Row) -> dict[str, Peer]:
        first, *others = ours.values()
        streams = "--stream" in workload.flags
        task, steps, outputs = (same_hop if streams else same_steps)(workload, first)
        if not streams:
            check_stored_answers(workload, outputs)
        for other in others:
            for name, array in run_steps(other, steps).items():
                check_agreement(name, outputs[name], array, workload.tolerance)
        peers = {}
        with tempfile.TemporaryDirectory() as folder:
            task = with_constants(replace(task, threads=workload.threads()), constant_inputs(workload), Path(folder))
            for kind in self.peers:
                try:
                    peers[kind.title] = checked_peer(kind, (task, steps, outputs), workload.tolerance)
                except BenchError as error:
                    if kind is self.peers[0]:
                        raise BenchError(f"{kind.title}: {error}") from error
                    row.left_out[kind.title] = str(error)[:200]
        return peers


def peers_of(workload: Workload) -> Sequence[type[Peer]]:
    return TFLITE_PEERS if workload.is_tflite() else ONNX_PEERS


def against_peers(workload: Workload, target: str) -> Contest:
    return Contest(workload.name, target, {INGOT_TITLE: workload}, peers_of(workload))
