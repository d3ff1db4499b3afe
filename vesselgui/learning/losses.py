"""The training loss."""

from torch import Tensor
from torch.nn import functional


def segmentation_loss(logits: Tensor, target: Tensor, weight: Tensor, dice_weight: float) -> Tensor:
    """Weighted cross-entropy plus soft Dice over the batch. All tensors are (N, H, W)."""
    entropy = functional.binary_cross_entropy_with_logits(logits, target, weight, reduction="sum")
    probability = logits.sigmoid() * weight
    overlap = 2 * (probability * target).sum() + 1
    soft_dice = overlap / (probability.sum() + (target * weight).sum() + 1)
    return entropy / weight.sum().clamp(min=1) + dice_weight * (1 - soft_dice)
