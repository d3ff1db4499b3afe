"""The training loss."""

import torch
from torch import Tensor
from torch.nn import functional

from vesselgui.learning.recipe import Schedule

THINNING_STEPS = 5  # enough for vessels ten working pixels wide; wider ones do not break


def segmentation_loss(logits: Tensor, target: Tensor, weight: Tensor, schedule: Schedule) -> Tensor:
    """Weighted cross-entropy of every output, plus overlaps of the first. All are (N, K, H, W)."""
    entropy = functional.binary_cross_entropy_with_logits(logits, target, weight, reduction="sum")
    loss = schedule.entropy_weight * entropy / weight.sum().clamp(min=1)
    probability, target, weight = logits[:, :1].sigmoid(), target[:, :1], weight[:, :1]
    overlap = 2 * (probability * target * weight).sum() + 1
    loss += schedule.dice_weight * (1 - overlap / (((probability + target) * weight).sum() + 1))
    if schedule.centreline_weight:
        loss += schedule.centreline_weight * (1 - _centreline_dice(probability, target, weight))
    return loss


def _centreline_dice(probability: Tensor, target: Tensor, weight: Tensor) -> Tensor:
    """Soft clDice (Shit et al., CVPR 2021), in which a thin vessel counts as much as a thick one.

    Either centreline may lie a pixel beside the other mask. Without that, thin vessels grow wide.
    """
    # Pooling is many times as fast on the CPU with the batch in the place of the channels.
    probability, target, weight = (
        each.transpose(0, 1).contiguous(memory_format=torch.channels_last)
        for each in (probability, target, weight)
    )
    truth = (target > 0.5).float()
    found, wanted = _soft_skeleton(probability) * weight, _soft_skeleton(truth) * weight
    precision = ((found * _dilated(truth)).sum() + 1) / (found.sum() + 1)
    # A line through a 3×3 window fills a third of it. The window's maximum would accept dots.
    nearby = (3 * functional.avg_pool2d(probability, 3, 1, 1)).clamp(max=1)
    recall = ((wanted * nearby).sum() + 1) / (wanted.sum() + 1)
    return 2 * precision * recall / (precision + recall)


def _dilated(picture: Tensor) -> Tensor:
    return functional.max_pool2d(picture, 3, 1, 1)


def _soft_skeleton(picture: Tensor) -> Tensor:
    """What each successive opening removes."""
    skeleton = picture.new_zeros(())
    for _ in range(THINNING_STEPS):
        eroded = -_dilated(-picture)
        skeleton = skeleton + (1 - skeleton) * (picture - _dilated(eroded))
        picture = eroded
    return skeleton
