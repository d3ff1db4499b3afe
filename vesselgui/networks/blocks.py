"""Blocks that every network shares."""

from torch import nn
from torch.nn.utils import fuse_conv_bn_eval


class Network(nn.Module):
    """Maps features (N, C, H, W) to logits (N, K, H, W). H and W are multiples of 16."""

    def __init__(self, full_size_channels: int, outputs: int = 1) -> None:
        super().__init__()
        self.outputs = outputs
        # The side of the tiles that keep a large picture's memory bounded.
        self.tile = 1280 if full_size_channels <= 16 else 512


class ConvNormReLU(nn.Sequential):
    def __init__(
        self, inputs: int, outputs: int, kernel: int = 3, stride: int = 1, dilation: int = 1
    ) -> None:
        padding = dilation * ((kernel - 1) // 2)
        super().__init__(
            nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, bias=False),
            nn.BatchNorm2d(outputs),
            nn.ReLU(inplace=True),
        )


def conv_norm(inputs: int, outputs: int, kernel: int) -> nn.Sequential:
    convolution, norm, _ = ConvNormReLU(inputs, outputs, kernel)
    return nn.Sequential(convolution, norm)


def segmentation_layer(inputs: int, outputs: int = 1, kernel: int = 1) -> nn.Conv2d:
    layer = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2)
    assert layer.bias is not None
    nn.init.constant_(layer.bias, -2.2)  # about a tenth of the retina is vessel
    return layer


def fold_batch_norm(network: nn.Module) -> None:
    """Merge each batch norm into the convolution just before it. For inference only."""
    for block in list(network.eval().modules()):
        if isinstance(block, nn.Sequential):
            for index in range(len(block) - 1):
                convolution, norm = block[index], block[index + 1]
                if isinstance(convolution, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                    block[index] = fuse_conv_bn_eval(convolution, norm)
                    block[index + 1] = nn.Identity()
