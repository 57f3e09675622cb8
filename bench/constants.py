"""Gives the peers what --const gives Ingot: a model without those inputs, or the branches that they rule out."""

import dataclasses
from pathlib import Path

import onnx
from onnx import helper, numpy_helper

from peer import Arrays, Task


def settled_branches(graph: onnx.GraphProto) -> list[onnx.NodeProto]:
    """The If nodes whose conditions depend on constants and shapes alone."""
    varying = {declared.name for declared in graph.input}
    for node in graph.node:
        has_subgraph = any(attribute.HasField("g") for attribute in node.attribute)
        if has_subgraph or (node.op_type not in ("Shape", "Size") and not varying.isdisjoint(node.input)):
            varying.update(node.output)
    return [node for node in graph.node if node.op_type == "If" and node.input[0] not in varying]


def holds(model: onnx.ModelProto, condition: str, inputs: Arrays) -> bool:
    import onnxruntime  # Only once onnx_runtime.py has turned its telemetry off.

    probe = onnx.ModelProto()
    probe.CopyFrom(model)
    probe.graph.output.append(helper.make_empty_tensor_value_info(condition))
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return bool(onnxruntime.InferenceSession(probe.SerializeToString(), options).run([condition], inputs)[0])


def inline(graph: onnx.GraphProto, node: onnx.NodeProto, branch: onnx.GraphProto) -> None:
    results = [
        helper.make_node("Identity", [own.name], [name]) for own, name in zip(branch.output, node.output, strict=True)
    ]
    nodes = list(graph.node)
    place = nodes.index(node)
    graph.initializer.extend(branch.initializer)
    graph.ClearField("node")
    graph.node.extend([*nodes[:place], *branch.node, *results, *nodes[place + 1 :]])


def with_constants(task: Task, constants: Arrays, folder: Path) -> Task:
    """Neither peer removes such branches reliably itself, and OpenVINO fails on those that do not fit the shapes."""
    if not constants:
        return task
    model = onnx.load(task.model)
    graph = model.graph
    graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in constants.items())
    remaining = [declared for declared in graph.input if declared.name in task.inputs]
    graph.ClearField("input")
    graph.input.extend(remaining)
    while branches := settled_branches(graph):
        taken = "then_branch" if holds(model, branches[0].input[0], task.inputs) else "else_branch"
        inline(graph, branches[0], helper.get_node_attr_value(branches[0], taken))
    onnx.save(model, folder / "model.onnx")
    return dataclasses.replace(task, model=folder / "model.onnx")
