"""MCPANet, the multi-scale cross-position attention network (Jiang et al., Symmetry, 2022).

docs/papers.md lists the choices made where the paper is silent. Features are (N, C, H, W).
"""

from itertools import pairwise
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from vesselgui.networks.blocks import ConvNormReLU, Network, conv_norm, segmentation_layer
from vesselgui.networks.windows import InWindows


class EncoderBlock(nn.Module):
    """Section 2.2: 1×1 and batch norm, two 3×3, the residual connection, ReLU."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            conv_norm(inputs, outputs // 2, 1),
            ConvNormReLU(outputs // 2, outputs),
            conv_norm(outputs, outputs, 3),
        )
        self.shortcut = nn.Conv2d(inputs, outputs, 1)

    def forward(self, features: Tensor) -> Tensor:
        return functional.relu_(self.shortcut(features).add_(self.body(features)))


class MultiScalePooling(nn.Module):
    """Section 2.1: pool at four scales, reduce by 1×1, enlarge, and append to the input."""

    SIZES = 2, 3, 5, 6

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.reduce = nn.ModuleList(nn.Conv2d(channels, channels // 16, 1) for _ in self.SIZES)
        self.outputs = channels + len(self.SIZES) * (channels // 16)

    def forward(self, features: Tensor) -> Tensor:
        rows, columns = features.shape[2:]
        scales = [features]
        for size, reduce in zip(self.SIZES, self.reduce, strict=True):
            pooled = reduce(functional.max_pool2d(features, size, ceil_mode=True))
            enlarged = functional.interpolate(pooled, scale_factor=size, mode="bilinear")
            scales.append(enlarged[..., :rows, :columns])
        return torch.cat(scales, 1)


class DecoderBlock(nn.Module):
    """Section 2.2: a transposed convolution, the skip connection and one plain convolution."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.enlarge = nn.ConvTranspose2d(inputs, outputs, 2, stride=2)
        self.merge = ConvNormReLU(2 * outputs, outputs)

    def forward(self, features: Tensor, skip: Tensor) -> Tensor:
        return self.merge(torch.cat([self.enlarge(features), skip], 1))


def attend_in_cross(m: Tensor, n: Tensor, v: Tensor) -> Tensor:
    """Equations 1 and 2: each pixel attends to the H + W − 1 pixels of its row and column.

    All are (N, H, W, C), which is cheapest where `v` has few channels.
    """
    v = functional.pad(v, (0, 1), value=1)  # a channel of ones sums the softmax's weights
    row_m, row_n, row_v = (each.permute(0, 1, 3, 2).contiguous() for each in (m, n, v))
    column_m, column_n, column_v = (each.permute(0, 2, 3, 1).contiguous() for each in (m, n, v))
    in_row, in_column = row_n.mT @ row_m, column_n.mT @ column_m  # (N, H, W, W) and (N, W, H, H)
    # One softmax spans both, so they share a peak.
    peak = torch.maximum(in_row.detach().amax(2), in_column.detach().amax(2).mT)[:, :, None]
    sums = row_v @ in_row.sub_(peak).exp_()
    sums += (column_v @ in_column.sub_(peak.transpose(1, 3).contiguous()).exp_()).transpose(1, 3)
    # The pixel itself lies in both its row and its column, and counts once.
    sums -= ((row_m * row_n).sum(2, keepdim=True) - peak).exp() * row_v
    return (sums[:, :, :-1] / sums[:, :, -1:]).mT


class CrossPositionAttention(nn.Module):
    """The three 1×1 convolutions of one module, whose result is f + attend(m(f), n(f), v(f))."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.keys = max(channels // 8, 2)
        self.m = nn.Conv2d(channels, self.keys, 1)
        self.n = nn.Conv2d(channels, self.keys, 1)
        self.v = nn.Conv2d(channels, channels, 1)

    def layers_for(self, readout: Tensor) -> tuple[Tensor, Tensor]:
        """One linear layer that gives m, n, readout · v and readout · f, as weights and biases."""
        m, n, v = (
            torch.cat([layer.weight.flatten(1), cast(Tensor, layer.bias)[:, None]], 1)
            for layer in (self.m, self.n, self.v)
        )
        joined = torch.cat([m, n, readout @ v, functional.pad(readout, (0, 1))])
        return joined[:, :-1], joined[:, -1]

    def read(self, projected: Tensor) -> Tensor:
        """readout · (the module's result), from what `layers_for(readout)` gives."""
        wanted = projected.shape[3] // 2 - self.keys
        m, n, v, own = projected.split([self.keys, self.keys, wanted, wanted], 3)
        return own + attend_in_cross(m, n, v)


class AttentionInSeries(nn.Sequential):
    """Two modules, of whose result only `readout` · result is wanted.

    A softmax's weights add up to one, so a linear layer gives the same before attention as after
    it. Moved there, the readout leaves the second module one channel of values, and the first few.
    """

    def forward(self, features: Tensor, readout: Tensor) -> Tensor:  # type: ignore[override]
        first, second = cast(list[CrossPositionAttention], list(self))
        weights, biases = second.layers_for(readout)
        projected = functional.linear(features.permute(0, 2, 3, 1), *first.layers_for(weights))
        if not projected.is_cuda:  # products of such small matrices are slower in bfloat16
            projected = projected.to(torch.promote_types(projected.dtype, torch.float32))
        return second.read(first.read(projected) + biases).permute(0, 3, 1, 2)


class MCPANet(Network):
    """`width` 64 is the paper's size. `patch` is the side of the crops that it is trained on."""

    def __init__(
        self,
        channels: int = 1,
        width: int = 64,
        patch: int = 64,
        cross_position: bool = True,
        multi_scale_input: bool = True,
    ) -> None:
        super().__init__(width)
        widths = [width * 2**level for level in range(4)]
        entering = width // 2 if multi_scale_input else 0
        self.first = EncoderBlock(channels, width)
        self.entries = nn.ModuleList(
            ConvNormReLU(channels, entering) for _ in widths[1:] if multi_scale_input
        )
        self.encoder = nn.ModuleList(
            EncoderBlock(fine + entering, coarse) for fine, coarse in pairwise(widths)
        )
        self.pooling = MultiScalePooling(widths[-1])
        rising = pairwise([self.pooling.outputs, *reversed(widths[:-1])])
        self.decoder = nn.ModuleList(DecoderBlock(*pair) for pair in rising)
        self.attention = None
        if cross_position:
            in_series = AttentionInSeries(
                CrossPositionAttention(width), CrossPositionAttention(width)
            )
            self.attention = InWindows(in_series, patch)
        self.head = segmentation_layer(2 * width if cross_position else width)

    def forward(self, picture: Tensor) -> Tensor:
        features, skips = self.first(picture), []
        for level, block in enumerate(self.encoder):
            skips.append(features)
            features = functional.max_pool2d(features, 2)
            if self.entries:
                picture = functional.avg_pool2d(picture, 2)
                features = torch.cat([features, self.entries[level](picture)], 1)
            features = block(features)
        features = self.pooling(features)
        for block in self.decoder:
            features = block(features, skips.pop())
        if not self.attention:
            return self.head(features)
        # The head is a 1×1 over the features and the attention's result, side by side.
        direct, readout = self.head.weight.chunk(2, dim=1)
        logits = functional.conv2d(features, direct, self.head.bias)
        return logits + self.attention(features, readout.flatten(1))
