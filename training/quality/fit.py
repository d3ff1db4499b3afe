"""Fit the committees to the examples."""

from collections.abc import Callable

import numpy as np
import torch
from torch.nn import functional

from training.quality.examples import DRAWN, Example
from vesselgui.imaging.geometry import Floats
from vesselgui.quality.features import Features
from vesselgui.quality.scores import FURTHEST, REASONS, Arrays, inputs, prefix_for

MEMBERS, UNITS, STEPS, BATCH = 5, 32, 1200, 128
JITTER = 0.15  # standard deviations of noise on each feature, for cameras that were not seen
WORST = 1.6  # beyond this, damage is all the same
LEAST_SOUND = 0.6  # of the usual vessel length; a photograph with less was poor to begin with
LEAST_DRAWN = 3  # field diameters of vessel; likewise
SHRINKAGE = 0.05

Loss = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]


def damage_of(examples: list[Example]) -> Floats:
    """1 is half the vessel length lost, or the widths moved by 20%."""
    least = LEAST_SOUND * np.median([each.sound_length for each in examples])
    floors = [LEAST_DRAWN if each.source.startswith(DRAWN) else least for each in examples]
    wholes = np.maximum([each.sound_length for each in examples], floors)
    losses = 1 - np.array([each.length for each in examples]) / wholes
    changes = np.array([each.calibre_change for each in examples])
    return np.maximum(losses / 0.5, changes / 0.2).clip(0, WORST)


def without_vessels(features: Features) -> Features:
    return {name: value for name, value in features.items() if not name.startswith("vessel")}


def fit(examples: list[Example]) -> Arrays:
    plain = [each._replace(features=without_vessels(each.features)) for each in examples]
    return _fit_all(examples) | _fit_all(plain)


def _fit_all(examples: list[Example]) -> Arrays:
    retinas = [each for each in examples if each.source]
    damage = damage_of(retinas)
    reasons = [REASONS.index(e.reason) if e.reason else -1 for e in retinas]
    # A picture that is ruined need not be known for a retina: it is rejected either way.
    known = [each for each, harm in zip(retinas, damage, strict=True) if harm < WORST]
    impostors = [each for each in examples if not each.source]
    both = known + impostors
    # Impostors count as ruined, so that what is unlike all retinas never looks sound.
    targets = np.vstack([np.column_stack([damage, reasons]), [(WORST, -1)] * len(impostors)])
    parts = {
        "damage": _committee(
            _table(retinas + impostors, "damage"),
            targets,
            1 + len(REASONS),
            _damage_loss,
        ),
        "foreign": _committee(
            _table(both, "foreign"),
            np.array([[not each.source] for each in both]),
            1,
            functional.binary_cross_entropy_with_logits,
        ),
        "novelty": _whitening(_table(known, "novelty")),
    }
    prefix = prefix_for(examples[0].features)
    return {
        f"{prefix}.{part}.{name}": np.ascontiguousarray(array, np.float32)
        for part, arrays in parts.items()
        for name, array in arrays.items()
    }


def _table(examples: list[Example], committee: str) -> Floats:
    return np.array([inputs(each.features, committee) for each in examples])


def _damage_loss(answers: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    damage, reasons = targets.unbind(1)
    said = torch.where(damage >= WORST, answers[:, 0].clamp(max=WORST), answers[:, 0])
    reasons = torch.where(damage > 0.25, reasons, -1).long()  # slight damage shows no cause
    reason_loss = functional.cross_entropy(answers[:, 1:], reasons, ignore_index=-1)
    return functional.smooth_l1_loss(said, damage, beta=0.3) + 0.05 * reason_loss


def _committee(table: Floats, targets: Floats, outputs: int, loss_of: Loss) -> Arrays:
    torch.manual_seed(0)
    mean, spread = table.mean(0), table.std(0) + 0.02
    values = torch.tensor((table - mean) / spread).clamp(-FURTHEST, FURTHEST)
    wanted = torch.tensor(targets, dtype=torch.float32)
    weights = {
        "w1": torch.randn(MEMBERS, table.shape[1], UNITS) / table.shape[1] ** 0.5,
        "b1": torch.zeros(MEMBERS, 1, UNITS),
        "w2": torch.randn(MEMBERS, UNITS, outputs) / UNITS,
        "b2": torch.zeros(MEMBERS, 1, outputs),
    }
    w1, b1, w2, b2 = (weight.requires_grad_() for weight in weights.values())
    optimiser = torch.optim.AdamW(weights.values(), weight_decay=0.3)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=STEPS)
    for _ in range(STEPS):
        rows = torch.randint(len(values), (MEMBERS, BATCH))
        batch = values[rows] + JITTER * torch.randn(MEMBERS, BATCH, table.shape[1])
        answers = (batch @ w1 + b1).relu() @ w2 + b2
        optimiser.zero_grad()
        loss_of(answers.flatten(0, 1), wanted[rows].flatten(0, 1)).backward()
        optimiser.step()
        schedule.step()
    return {"mean": mean, "spread": spread} | {k: w.detach().numpy() for k, w in weights.items()}


def _whitening(table: Floats) -> Arrays:
    mean, spread = table.mean(0), table.std(0) + 0.02
    variances, axes = np.linalg.eigh(np.cov((table - mean) / spread, rowvar=False))
    whitening = axes / np.sqrt(variances + SHRINKAGE) / spread[:, None]
    return {"mean": mean, "whitening": whitening / ((table - mean) @ whitening).std()}
