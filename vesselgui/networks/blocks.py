"""Blocks that every network shares."""

from torch import nn
from torch.nn.utils import fuse_conv_bn_eval


class ConvNormReLU(nn.Sequential):
    def __init__(self, inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> None:
        super().__init__(
            nn.Conv2d(inputs, outputs, kernel, stride, padding=(kernel - 1) // 2, bias=False),
            nn.BatchNorm2d(outputs),
            nn.ReLU(inplace=True),
        )


def fold_batch_norm(network: nn.Module) -> None:
    """Merge each batch norm into the convolution before it. For inference only."""
    for block in list(network.eval().modules()):
        if isinstance(block, ConvNormReLU):
            convolution, norm = block[0], block[1]
            assert isinstance(convolution, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d)
            block[0], block[1] = fuse_conv_bn_eval(convolution, norm), nn.Identity()
