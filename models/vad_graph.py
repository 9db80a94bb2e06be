"""Silero's network with its convolutions written as matrix products.

Each works on at most four frames, for which a convolution's set-up costs more than its arithmetic.
The results are the same, in a third of the time.
"""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from switchscribe.core.audio import Floats

WINDOW, HOP, FRAMES = 256, 128, 4  # of the spectra of one step
STRIDES = 1, 2, 2, 1


def rewritten(source: Path) -> bytes:
    model = onnx.load(source)
    graph = model.graph
    weights = {own.name: numpy_helper.to_array(own) for own in graph.initializer}
    constants: list[onnx.TensorProto] = []
    nodes: list[onnx.NodeProto] = []

    def add(operator: str, *inputs: str | np.ndarray, **attributes: int) -> str:
        names = []
        for own in inputs:
            if not isinstance(own, str):
                constants.append(numpy_helper.from_array(own, own := f"constant{len(constants)}"))
            names.append(own)
        nodes.append(helper.make_node(operator, names, [f"value{len(nodes)}"], **attributes))  # type: ignore[arg-type]
        return str(nodes[-1].output[0])

    padded = add("Pad", "input", np.array([0, 0, 0, HOP // 2]), mode="reflect")  # type: ignore[arg-type]
    spans = (np.array([[own * HOP], [own * HOP + WINDOW], [1]]) for own in range(FRAMES))
    windows = add("Concat", *(add("Slice", padded, *own) for own in spans), axis=1)
    windows = add("Reshape", windows, np.array([-1, WINDOW]))
    parts = [
        add("MatMul", windows, own[:, 0].T)
        for own in np.split(weights["stft.forward_basis_buffer"], 2)
    ]
    sizes = add("Sqrt", add("Add", *(add("Mul", own, own) for own in parts)))
    x, frames = add("Reshape", sizes, np.array([-1, FRAMES * (WINDOW // 2 + 1)])), FRAMES
    for layer, stride in enumerate(STRIDES):
        matrix = _as_matrix(weights[f"encoder.{layer}.weight"], frames, stride)
        bias = np.tile(weights[f"encoder.{layer}.bias"], frames := -(-frames // stride))
        x = add("Relu", add("Gemm", x, matrix, bias))

    x = add("Reshape", x, np.array([0, 1, -1]))
    (first,) = (number for number, own in enumerate(graph.node) if own.op_type == "LSTM")
    graph.node[first].input[0] = x
    nodes += graph.node[first:]
    constants += (own for own in graph.initializer if not own.name.startswith(("stft", "encoder")))
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, constants))
    return bytes(model.SerializeToString())


def _as_matrix(kernel: Floats, frames: int, stride: int) -> Floats:
    """From (outputs, inputs, 3), for frames that lie one after the other and have zeros around."""
    centres = range(0, frames, stride)
    matrix = np.zeros((frames + 2, kernel.shape[1], len(centres), len(kernel)), np.float32)
    for place, centre in enumerate(centres):
        matrix[centre : centre + 3, :, place] = kernel.T
    return matrix[1:-1].reshape(frames * kernel.shape[1], -1)
