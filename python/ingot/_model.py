"""A compiled model as a callable."""

import io
import tempfile
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np

from ._errors import Error, InputError
from ._folder import Folder, copy_files, read_report
from ._function import Function, arrange
from ._options import StrPath
from ._ports import Array, Port, convert, to_storage

_ALIGNMENT = 64
_NO_PORTS: Mapping[str, Any] = {"inputs": [], "outputs": [], "sizes": []}


def _aligned_bytes(count: int) -> Array:
    memory = np.zeros(count + _ALIGNMENT, np.uint8)
    return memory[-memory.ctypes.data % _ALIGNMENT :][:count]


class Model:
    """What `ingot.compile` and `ingot.load` give. Any number of threads may call it."""

    __module__ = "ingot"

    name: str
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    weights: dict[str, Array]
    """The weights that `grad` names. Every call reads them, so they can be trained."""
    report: dict[str, Any]
    """What `ingot inspect --json` prints."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self.report = read_report(folder.path)
        module = self.report["module"]
        self.name = module["name"]
        ports = tuple(map(Port._from_json, self.report["inputs"]))
        self.inputs = ports[: len(ports) - module["weight_count"]]
        self.outputs = tuple(map(Port._from_json, self.report["outputs"]))
        self._weight_ports = ports[len(self.inputs) :]
        self.weights = self._read_weights() if self._weight_ports else {}
        self._names = [port.name for port in self.inputs]
        reports = {"run": self.report, "backward": self.report.get("backward", {}), "reset": _NO_PORTS}
        library = folder.path / f"{self.name}.so"
        self._functions = {name: Function(library, name, reports[name]) for name in module["functions"]}
        self._state = _aligned_bytes(self.report["state_bytes"])
        self._has_state = "reset" in self._functions
        self._lock = threading.Lock()
        self.reset()

    def _read_weights(self) -> dict[str, Array]:
        with np.load(self._folder.path / f"{self.name}.npz") as arrays:
            return {port.name: arrays[f"arr_{k}"].view(port.dtype) for k, port in enumerate(self._weight_ports)}

    def _held_weights(self) -> tuple[Array, ...]:
        return tuple([self.weights[port.name] for port in self._weight_ports])

    def _call(self, given: tuple[object, ...], named: Mapping[str, object]) -> tuple[Array, ...]:
        if named or len(given) != len(self._names):
            given = arrange(self._names, given, named)
        if self._weight_ports:
            given += self._held_weights()
        run = self._functions.get("run")
        if run is None:
            raise Error("Python cannot call a model that is compiled for CUDA; save() writes its sources")
        if not self._has_state:
            return run.call(self._state, given)
        with self._lock:
            return run.call(self._state, given)

    def __call__(self, /, *inputs: object, **named: object) -> Any:  # noqa: ANN401
        """Give the output, or a tuple if there are several. The inputs go by position or by name."""
        outputs = self._call(inputs, named)
        return outputs[0] if len(outputs) == 1 else outputs

    def run(self, inputs: Mapping[str, object]) -> dict[str, Array]:
        """Call the model, with inputs and outputs by name."""
        return {port.name: array for port, array in zip(self.outputs, self._call((), inputs), strict=True)}

    def backward(self, /, *arrays: object, **named: object) -> dict[str, Array]:
        """Take the inputs and then the outputs' gradients, and give the gradient of each name in `grad`."""
        backward = self._functions.get("backward")
        if backward is None:
            raise Error("the model has no backward function; compile it for a CPU with grad=")
        count = len(self._names)
        gradients = [port.name for port in backward.inputs[count + len(self._weight_ports) :]]
        arrays = arrange(self._names + gradients, arrays, named)
        results = backward.call(self._state, arrays[:count] + self._held_weights() + arrays[count:])
        return dict(zip(self.report["module"]["gradients"], results, strict=True))

    def reset(self) -> None:
        """Start a new stream. A model without state stays as it is."""
        if self._has_state:
            with self._lock:
                self._functions["reset"].call(self._state, ())

    @property
    def state(self) -> bytes:
        """A copy of the state. Setting it to such a copy goes back to that point of the stream."""
        with self._lock:
            return self._state.tobytes()

    @state.setter
    def state(self, saved: bytes) -> None:
        array = np.frombuffer(saved, np.uint8)
        if array.size != self._state.size:
            raise InputError(f"the state has {self._state.size} bytes, not {array.size}")
        with self._lock:
            self._state[:] = array

    def fork(self) -> Self:
        """Give a model that shares this one's code, and goes on from a copy of its state and `weights`."""
        other = object.__new__(type(self))
        vars(other).update(vars(self), _state=_aligned_bytes(self._state.size), _lock=threading.Lock())
        other.state = self.state
        other.weights = {name: np.array(array) for name, array in self.weights.items()}
        return other

    __copy__ = fork

    def __reduce__(self) -> tuple[Callable[..., "Model"], tuple[object, ...]]:
        with tempfile.TemporaryDirectory(prefix="ingot-") as folder:
            return _unpickle, ({path.name: path.read_bytes() for path in self.save(folder)}, self.state)

    def _packed_weights(self) -> bytes:
        arrays = list(map(convert, self._weight_ports, self._held_weights()))
        for port, array in zip(self._weight_ports, arrays, strict=True):
            if array.shape != port.shape:
                raise InputError(f"weight '{port.name}' has the shape {list(array.shape)}, not {list(port.shape)}")
        file = io.BytesIO()
        np.savez(file, *map(to_storage, arrays))
        return file.getvalue()

    def save(self, folder: StrPath) -> list[Path]:
        """Write the sources, as `ingot compile` does, and what `ingot.load` needs. Give the paths written."""
        changed = {f"{self.name}.npz": self._packed_weights()} if self._weight_ports else {}
        return copy_files(self.report, self._folder.path, Path(folder), changed)

    def __repr__(self) -> str:
        inputs, outputs = (", ".join(map(str, ports)) for ports in (self.inputs, self.outputs))
        return f"<ingot.Model {self.name}({inputs}) -> ({outputs})>"


def _require_instructions(folder: Path, flags: list[str]) -> None:
    features = set(Path("/proc/cpuinfo").read_text().replace("_", "").split())
    missing = [flag[2:] for flag in flags if flag.startswith("-m") and "=" not in flag and flag[2:] not in features]
    if missing:
        raise Error(f"{folder} was built for a processor with {', '.join(missing)}; compile the model on this one")


def load(folder: StrPath, name: str | None = None) -> Model:
    """Load what `Model.save` wrote, with no compiler. That is machine code, so load only what you trust."""
    report = read_report(Path(folder), name)
    _require_instructions(Path(folder), report["module"]["built_with"])
    # The dynamic loader knows a library by its path, and the one in the folder may be replaced.
    own = Folder()
    copy_files(report, Path(folder), own.path, {})
    return Model(own)


def _unpickle(files: Mapping[str, bytes], state: bytes) -> Model:
    with tempfile.TemporaryDirectory(prefix="ingot-") as folder:
        for name, contents in files.items():
            Path(folder, name).write_bytes(contents)
        model = load(folder)
    model.state = state
    return model
