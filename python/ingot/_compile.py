"""From a model in any of its forms to a built library."""

import os
import sys
import tempfile
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from ._errors import Error
from ._folder import Folder
from ._model import Model
from ._options import Options, StrPath, require_known, to_flags
from ._ports import to_storage
from ._program import run_program

if TYPE_CHECKING:
    import onnx
    import onnxscript
    import torch

    Operator = StrPath | onnx.FunctionProto | onnxscript.OnnxFunction[..., Any]

Examples = Sequence[object] | Mapping[str, object]


def _is_instance(value: object, module: str, name: str) -> bool:
    """Imports nothing: a module that is not loaded has no instances."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def _write_examples(examples: Examples, path: Path) -> None:
    named = examples if isinstance(examples, Mapping) else {f"arr_{k}": each for k, each in enumerate(examples)}
    # np.savez would take an input called `file` for its own parameter.
    with zipfile.ZipFile(path, "w") as archive:
        for name, value in named.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, to_storage(np.asarray(value)), allow_pickle=False)


def _operator_files(given: object, scratch: Path) -> list[StrPath]:
    ops = given if isinstance(given, list | tuple) else [given]
    files: list[StrPath] = [each for each in ops if isinstance(each, str | os.PathLike)]
    if functions := [each for each in ops if not isinstance(each, str | os.PathLike)]:
        from ._operators import write_functions

        files.append(scratch / "functions.onnx")
        write_functions(functions, files[-1])
    return files


def compile(
    model: "StrPath | onnx.ModelProto | torch.nn.Module",
    example_inputs: object = None,
    *,
    ops: "Operator | Sequence[Operator]" = (),
    export: Mapping[str, Any] | None = None,
    **options: Unpack[Options],
) -> Model:
    """Compile a model, build it with the C++ compiler, and load it.

    Args:
        model: The path of an ONNX, TFLite, nnabla or IR file, an ONNX model, or a PyTorch module.
        example_inputs: One array, a tuple or list of them, or a mapping by name. A PyTorch module needs them. For other
            models they fix the sizes that `options` leave open.
        ops: Custom operators: paths of operator files, onnxscript functions, or ONNX functions.
        export: For a PyTorch module, further arguments of `torch.onnx.export`.
        options: The compiler's flags.
    """
    examples = example_inputs if isinstance(example_inputs, tuple | list | Mapping | None) else (example_inputs,)
    require_known(options)
    folder = Folder()
    with tempfile.TemporaryDirectory(prefix="ingot-") as scratch:
        path: StrPath = Path(scratch, "model.onnx")
        if _is_instance(model, "torch.nn", "Module"):
            from ._torch import export_module

            options = export_module(model, examples, path, options, export or {})
            examples = None
        elif export is not None:
            raise TypeError("export= is only for a PyTorch module")
        elif isinstance(model, str | os.PathLike):
            path = model
        elif _is_instance(model, "onnx", "ModelProto"):
            Path(path).write_bytes(model.SerializeToString())
        else:
            raise TypeError(f"a model is a path, an onnx.ModelProto or a torch.nn.Module, not {type(model).__name__}")
        flags = to_flags(options)
        if examples is not None:
            _write_examples(examples, Path(scratch, "example_inputs.npz"))
            flags.append(f"--inputs={scratch}/example_inputs.npz")
        flags += [f"--ops={os.fspath(file)}" for file in _operator_files(ops, Path(scratch))]
        try:
            run_program(["module", str(Path(path).absolute()), f"--output={folder.path}", *flags])
        except Error as error:
            # The caller knows nothing of that file.
            raise Error(str(error).removeprefix(f"{Path(scratch, 'model.onnx')}: ")) from None
    return Model(folder)
