"""The one training loop."""

import copy
import itertools
import math
import time
from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial

import torch
from torch import Tensor, nn

from vesselgui.errors import VesselError
from vesselgui.inference.device import fastest_precision
from vesselgui.learning.examples import Example
from vesselgui.learning.losses import segmentation_loss
from vesselgui.learning.optimisers import build_optimisers
from vesselgui.learning.recipe import Augmentation, Schedule
from vesselgui.learning.recorded_step import RecordedStep
from vesselgui.learning.sampling import draw_batch
from vesselgui.networks.blocks import Network
from vesselgui.prefetch import ahead

WARM_UP = 0.03  # of the budget
ECHO_DELAY = 10  # batches


def blend(network: nn.Module, other: nn.Module, share: float | Tensor) -> None:
    """Move `network`'s weights `share` of the way to `other`'s."""
    for own, its in zip(network.state_dict().values(), other.state_dict().values(), strict=True):
        if own.is_floating_point():
            own.lerp_(its, share)


def _echoed(batches: Iterator[Tensor], echoes: int) -> Iterator[Tensor]:
    """Repeat each batch later, mirrored or turned: a GPU learns faster than cores can draw."""
    recent: deque[Tensor] = deque(maxlen=ECHO_DELAY * (echoes - 1) + 1)
    for batch in batches:
        recent.appendleft(batch)
        for echo, old in enumerate(list(recent)[::ECHO_DELAY]):
            yield (old.flip(1) if echo >= 4 else old).rot90(echo, (1, 2))


class Trainer:
    """Trains a network in place. `averaged` is the one to score and keep."""

    def __init__(self, network: Network, schedule: Schedule, device: torch.device) -> None:
        # Batch norm's backward pass is wrong on Apple's GPU in channels-last (pytorch#175189).
        self.layout = torch.contiguous_format if device.type == "mps" else torch.channels_last
        self.network = network.to(device, memory_format=self.layout)  # type: ignore[call-overload]
        self.averaged = copy.deepcopy(self.network).eval()
        self.schedule = schedule
        self.device = device
        self.optimisers = build_optimisers(self.network, schedule)
        self.step = 0
        self.seconds = 0.0
        self._newest_share = torch.ones((), device=device)  # in the average

    @property
    def progress(self) -> float:
        """The share of the budget that is spent: steps or seconds, whichever ends first."""
        by_steps = self.step / (self.schedule.steps or math.inf)
        return min(1.0, max(by_steps, self.seconds / (self.schedule.seconds or math.inf)))

    def run(self, examples: Sequence[Example], augmentation: Augmentation) -> Iterator[float]:
        """Yield each step's loss until the budget is spent. The caller's time counts too."""
        draw = partial(draw_batch, examples, self.schedule, augmentation)
        steps = itertools.count(self.step // self.schedule.echoes)
        # On the CPU the network already has every core.
        drawn = map(draw, steps) if self.device.type == "cpu" else ahead(draw, steps, threads=6)
        batches = _echoed(
            (torch.from_numpy(b).to(self.device) for b in drawn), self.schedule.echoes
        )
        self.network.train(not self.schedule.freeze_norm)
        learn = (
            RecordedStep(self._learn, self.device) if self.device.type == "cuda" else self._learn
        )
        started = time.monotonic() - self.seconds
        while self.progress < 1:
            self._set_rates()
            loss = learn(next(batches)).item()
            if not math.isfinite(loss):
                raise VesselError(f"Training diverged at step {self.step}: the loss is {loss}.")
            self.step += 1
            self.seconds = time.monotonic() - started
            yield loss

    def _set_rates(self) -> None:
        rise, fall = (self.progress + 1e-3) / WARM_UP, (1 - self.progress) / (1 - WARM_UP)
        share = min(rise, fall if self.schedule.decay == "linear" else 1)
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"].fill_(self.schedule.learning_rate * share)
        self._newest_share.fill_(1 / (1 + self.schedule.averaging * (self.step + 1)))

    def _learn(self, batch: Tensor) -> Tensor:
        layers, outputs = batch.permute(0, 3, 1, 2), self.network.outputs
        features = layers[:, : -2 * outputs].contiguous(memory_format=self.layout)
        target, weight = layers[:, -2 * outputs :].contiguous().chunk(2, dim=1)
        mixed = fastest_precision(self.device) == torch.bfloat16
        with torch.autocast(self.device.type, torch.bfloat16, enabled=mixed, cache_enabled=False):
            logits = self.network(features)
        loss = segmentation_loss(logits.float().contiguous(), target, weight, self.schedule)
        self.network.zero_grad()
        loss.backward()
        for optimiser in self.optimisers:
            optimiser.step()
        blend(self.averaged, self.network, self._newest_share)
        return loss.detach()

    def state(self) -> dict[str, Tensor]:
        """All that `restore` needs, as tensors, so that a checkpoint needs no pickle."""
        state = {"step": torch.tensor(self.step), "seconds": torch.tensor(self.seconds)}
        state |= self.network.state_dict(prefix="network/")
        state |= self.averaged.state_dict(prefix="averaged/")
        for number, optimiser in enumerate(self.optimisers):
            for index, entries in optimiser.state_dict()["state"].items():
                state |= {f"optimiser{number}/{index}/{key}": entries[key] for key in entries}
        return {name: value.cpu().contiguous() for name, value in state.items()}

    def restore(self, state: dict[str, Tensor]) -> None:
        def below(prefix: str) -> dict[str, Tensor]:
            return {k.removeprefix(prefix): v for k, v in state.items() if k.startswith(prefix)}

        self.step, self.seconds = int(state["step"]), float(state["seconds"])
        self.network.load_state_dict(below("network/"))
        self.averaged.load_state_dict(below("averaged/"))
        for number, optimiser in enumerate(self.optimisers):
            saved = optimiser.state_dict()
            for index, parameter in enumerate(optimiser.param_groups[0]["params"]):
                saved["state"][index] = {
                    # The fused optimiser needs its state laid out as the parameter is.
                    key: torch.empty_like(parameter).copy_(value) if value.ndim else value
                    for key, value in below(f"optimiser{number}/{index}/").items()
                }
            optimiser.load_state_dict(saved)
