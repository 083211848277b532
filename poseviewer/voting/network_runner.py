"""Run a LiteRT network on square pictures, from any number of threads."""

import os
import struct
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from queue import Empty, SimpleQueue
from typing import Any

import cv2
import numpy as np

_announcing = threading.Lock()


class Runner:
    """Gives the outputs of the wanted shapes, and leaves out the layers that only the others need.

    Outputs are told apart by shape, since their names and order differ between releases of the same network.
    Raises ValueError if `content` is not such a network.
    """

    def __init__(self, content: bytes, side: int, shapes: Sequence[tuple[int, ...]], darkest: float) -> None:
        self.side = side
        self._content = _pruned(content, side, shapes)
        self._levels = np.linspace(darkest, 1, 256, dtype=np.float32)
        self._idle: SimpleQueue[Any] = SimpleQueue()
        with _without_announcement():
            self._idle.put(self._interpreter())

    def __call__(self, picture: np.ndarray) -> list[np.ndarray]:
        """`picture` is RGB uint8 (side, side, 3)."""
        try:
            interpreter, source, outputs = self._idle.get_nowait()
        except Empty:
            interpreter, source, outputs = self._interpreter()
        cv2.LUT(picture, self._levels, interpreter.tensor(source)()[0])
        interpreter.invoke()
        results = [interpreter.get_tensor(output)[0] for output in outputs]
        self._idle.put((interpreter, source, outputs))
        return results

    def _interpreter(self) -> tuple[Any, int, list[int]]:
        from ai_edge_litert.interpreter import Interpreter

        try:
            interpreter = Interpreter(model_content=self._content, num_threads=1)
            interpreter.allocate_tensors()
        except RuntimeError as error:
            raise ValueError(str(error)) from error
        outputs = [output["index"] for output in interpreter.get_output_details()]
        return interpreter, interpreter.get_input_details()[0]["index"], outputs


def _pruned(content: bytes, side: int, shapes: Sequence[tuple[int, ...]]) -> bytes:
    import flatbuffers
    from ai_edge_litert import schema_py_generated as schema

    if content[4:8] != b"TFL3":
        raise ValueError("it is not a LiteRT file")
    try:
        model = schema.ModelT.InitFromPackedBuf(content, 0)
        graph = model.subgraphs[0]
        by_shape = {tuple(graph.tensors[output].shape[1:]): output for output in graph.outputs}
        source = graph.tensors[graph.inputs[0]]
    except (struct.error, LookupError, TypeError) as error:
        raise ValueError("it is damaged or cut off") from error
    if (
        tuple(source.shape) != (1, side, side, 3)
        or source.type != schema.TensorType.FLOAT32
        or set(shapes) - set(by_shape)
    ):
        raise ValueError("its inputs and outputs are those of another network")
    graph.outputs = [by_shape[shape] for shape in shapes]
    needed, kept = set(graph.outputs), []
    for operator in reversed(graph.operators):
        if needed.intersection(operator.outputs):
            kept.append(operator)
            needed.update(operator.inputs)
    graph.operators, model.signatureDefs = kept[::-1], None
    builder = flatbuffers.Builder(len(content) + 2**16)
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


@contextmanager
def _without_announcement() -> Iterator[None]:
    """LiteRT's first interpreter prints a line about its delegate straight to standard error, with no switch for it."""
    with _announcing, open(os.devnull, "w") as nowhere:  # noqa: PTH123
        try:
            kept = os.dup(2)
        except OSError:  # a windowed program has no standard error
            yield
            return
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(kept, 2)
            os.close(kept)
