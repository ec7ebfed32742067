"""A model's backbone in half precision. Statistics, `exp` and division stay in float32."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from uw_restore_ros.engine.backbone import INPUT

if TYPE_CHECKING:
    from onnx import GraphProto, NodeProto


def _following(nodes: Iterable["NodeProto"], names: Iterable[str]) -> set[str]:
    """`names`, and every tensor that depends on one."""
    found = set(names)
    for node in nodes:
        if found.intersection(node.input):
            found.update(node.output)
    return found


def _leading(nodes: Sequence["NodeProto"], names: Iterable[str]) -> set[str]:
    """`names`, and every tensor that one depends on."""
    found = set(names)
    for node in reversed(nodes):
        if found.intersection(node.output):
            found.update(node.input)
    return found


def _backbone(graph: "GraphProto") -> set[str]:
    """The tensors from the first step that uses a backbone's weight on the picture to the last."""
    varying = _following(graph.node, (port.name for port in graph.input))
    stored = (weight.name for weight in graph.initializer if weight.name.startswith(INPUT))
    weights = _following(graph.node, stored) - varying
    ends = varying & {node.output[0] for node in graph.node if weights.intersection(node.input)}
    return _following(graph.node, ends) & _leading(graph.node, ends)


def with_half_backbone(content: bytes) -> bytes:
    """Return the graph with casts round its backbone, or as it is if it has none."""
    if INPUT.encode() not in content:
        return content
    import onnx

    model = onnx.shape_inference.infer_shapes(onnx.load_from_string(content))
    graph, full, half = model.graph, onnx.TensorProto.FLOAT, onnx.TensorProto.FLOAT16
    kinds = {each.name: each.type.tensor_type.elem_type for each in graph.value_info}
    kinds |= {each.name: each.data_type for each in graph.initializer}
    inside, halved, nodes = _backbone(graph), set(), []
    for node in graph.node:
        if inside.isdisjoint(node.output):
            nodes.append(node)
            continue
        for index, name in enumerate(node.input):
            if kinds.get(name) == full:
                node.input[index] = f"{name}.half"
                if name not in halved:
                    nodes.append(onnx.helper.make_node("Cast", [name], [f"{name}.half"], to=half))
                    halved.add(name)
        nodes.append(node)
        for index, name in enumerate(node.output):
            if kinds.get(name) == full:
                node.output[index] = f"{name}.half"
                nodes.append(onnx.helper.make_node("Cast", [f"{name}.half"], [name], to=full))
                halved.add(name)
    needed = _leading(nodes, (port.name for port in graph.output))
    kept = [node for node in nodes if needed.intersection(node.output)]
    del graph.node[:], graph.value_info[:]
    graph.node.extend(kept)
    return model.SerializeToString()
