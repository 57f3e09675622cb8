"""Write the files in this folder with NumPy and ONNX themselves, so that the tests read what users really have."""

import zipfile
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

HERE = Path(__file__).parent
COUNT = np.arange(24).reshape(2, 3, 4)


def write_arrays() -> None:
    names = {"f32": "f4", "f64": "f8", "bool": "?"} | {f"{k}{8 * n}": f"{k}{n}" for k in "iu" for n in (1, 2, 4, 8)}
    np.savez(HERE / "types.npz", **{name: np.array([0, 1, 100]).astype(code) for name, code in names.items()})
    np.savez_compressed(
        HERE / "compressed.npz",
        plain=COUNT.astype("<i4"),
        fortran=np.asfortranarray(COUNT.astype("<i4")),
        big_endian=COUNT.astype(">i4"),
        both=np.asfortranarray(COUNT.astype(">i4")),
        scalar=np.float32(2.5),
        empty=np.zeros((2, 0), "f4"),
        **{"größe/a:0": np.int64(7)},
    )
    np.savez(HERE / "nothing.npz")
    np.savez(HERE / "complex.npz", x=np.zeros(2, "c8"))
    with zipfile.ZipFile(HERE / "versions.npz", "w") as archive:
        for version in (1, 2, 3):
            with archive.open(f"v{version}.npy", "w") as entry:
                np.lib.format.write_array(entry, COUNT.astype("i4"), version=(version, 0))


def write_inputs() -> None:
    """The same x and k in every form, and then with one fault each."""
    folder = HERE / "inputs"
    folder.mkdir(exist_ok=True)
    wide, k = np.arange(6).reshape(2, 3) / 10, np.array([-128, 127], "i1")
    x = wide.astype("f4")
    np.savez(folder / "clean.npz", x=x, k=k)
    np.savez_compressed(folder / "compressed.npz", x, k)
    np.savez(folder / "fortran.npz", x=np.asfortranarray(x), k=k)
    np.savez(folder / "big_endian.npz", x=x.astype(">f4"), k=k.astype(">i4"))
    np.savez(folder / "wide.npz", x=wide, k=k.astype("f8"))
    np.save(folder / "x.npy", np.asfortranarray(wide.astype(">f8")))
    np.save(folder / "k.npy", k.astype("i8"))
    np.save(folder / "y.npy", np.asfortranarray(wide + k[:, None]))
    np.savez(folder / "overflow.npz", x=wide * 1e39, k=k)
    np.savez(folder / "fraction.npz", x=x, k=[1, 2.5])
    np.savez(folder / "nan.npz", x=x, k=[np.nan, 1])
    np.savez(folder / "range.npz", x=x, k=[0, 128])
    np.savez(folder / "shape.npz", x=wide.T, k=k)
    np.savez(folder / "late_fraction.npz", x=[x, x], k=[[1, 2], [3, 0.5]])


def write_onnx_test_data() -> None:
    """y = x + offset, with a symbolic size that differs between the data sets."""
    folder = HERE / "test_add"
    folder.mkdir(exist_ok=True)
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, ["n", 2]) for name in "xy")
    offset = helper.make_tensor_value_info("offset", TensorProto.FLOAT, [2])
    graph = helper.make_graph([helper.make_node("Add", ["x", "offset"], ["y"], "add")], "add", [x, offset], [y])
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    onnx.save(model, folder / "model.onnx")
    for index, rows in enumerate((1, 3)):
        data = folder / f"test_data_set_{index}"
        data.mkdir(exist_ok=True)
        inputs = np.arange(2 * rows, dtype="f4").reshape(rows, 2), np.array([10, 20], "f4")
        for name, array in {"input_0": inputs[0], "input_1": inputs[1], "output_0": np.add(*inputs)}.items():
            onnx.save_tensor(numpy_helper.from_array(array), data / f"{name}.pb")


if __name__ == "__main__":
    write_arrays()
    write_inputs()
    write_onnx_test_data()
