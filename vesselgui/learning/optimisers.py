"""The optimisers that a recipe can name."""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from vesselgui.inference.device import fastest_precision
from vesselgui.learning.recipe import Schedule


class ConvolutionMuon(torch.optim.Optimizer):
    """Muon (Jordan et al., 2024): momentum whose update is made orthogonal.

    torch.optim.Muon takes only matrices, and works in bfloat16, which many CPUs emulate slowly.
    """

    MOMENTUM = 0.95

    def __init__(self, kernels: list[nn.Parameter], lr: Tensor, weight_decay: float) -> None:
        super().__init__(kernels, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            kept = 1 - group["lr"] * group["weight_decay"]
            for kernel in group["params"]:
                if not self.state[kernel]:
                    self.state[kernel]["velocity"] = torch.zeros_like(kernel)
                velocity = self.state[kernel]["velocity"]
                velocity.lerp_(kernel.grad, 1 - self.MOMENTUM)
                update = _orthogonal(kernel.grad.lerp(velocity, self.MOMENTUM).flatten(1))
                size = 0.2 * max(update.shape) ** 0.5  # that of an AdamW step
                kernel.mul_(kept).addcmul_(update.view(kernel.shape), group["lr"], value=-size)


def _orthogonal(matrix: Tensor) -> Tensor:
    """Five Newton–Schulz steps bring every singular value near 1."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T.contiguous()
    matrix = (matrix / (matrix.norm() + 1e-7)).to(fastest_precision(matrix.device))
    for _ in range(5):
        gram = matrix @ matrix.T
        polynomial = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrix = torch.addmm(matrix, polynomial, matrix, beta=3.4445)
    return matrix


def build_optimisers(network: nn.Module, schedule: Schedule) -> list[torch.optim.Optimizer]:
    """Each rate is a tensor, which a recorded step reads anew."""
    device, decay = next(network.parameters()).device, schedule.weight_decay
    rate = torch.tensor(schedule.learning_rate, device=device)
    # Kernels with only a few outputs are heads, which Muon does not suit.
    kernels = [p for p in network.parameters() if p.ndim > 1 and len(p) >= 8]
    others = [p for p in network.parameters() if p.ndim <= 1 or len(p) < 8]
    adam = partial(torch.optim.AdamW, fused=True, capturable=device.type == "cuda")
    for_kernels = ConvolutionMuon if schedule.optimiser == "muon" else adam
    return [
        for_kernels(kernels, lr=rate, weight_decay=decay),
        adam(others, lr=rate, weight_decay=0),
    ]
