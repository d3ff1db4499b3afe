"""Replay a training step as one CUDA graph."""

from collections.abc import Callable

import torch
from torch import Tensor

UNRECORDED_STEPS = 3  # in which the optimisers and cuDNN take their memory


class RecordedStep:
    """These networks are so small that a GPU would otherwise wait for Python most of the time."""

    def __init__(self, step: Callable[[Tensor], Tensor], device: torch.device) -> None:
        self._step, self._stream = step, torch.cuda.Stream(device)
        self._graph = torch.cuda.CUDAGraph()
        self._calls = 0

    def __call__(self, batch: Tensor) -> Tensor:
        self._calls += 1
        waiting = torch.cuda.current_stream(batch.device)
        self._stream.wait_stream(waiting)
        with torch.cuda.stream(self._stream):
            if self._calls <= UNRECORDED_STEPS:
                self._loss = self._step(batch)
            else:
                if self._calls == UNRECORDED_STEPS + 1:
                    self._batch = batch.clone()
                    with torch.cuda.graph(self._graph, stream=self._stream):
                        self._loss = self._step(self._batch)
                self._batch.copy_(batch)
                self._graph.replay()
        waiting.wait_stream(self._stream)
        return self._loss
