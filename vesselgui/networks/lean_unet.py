"""The default network: a U-Net in which nothing runs at full resolution."""

from collections.abc import Sequence
from itertools import pairwise

from torch import Tensor, nn
from torch.nn import functional

from vesselgui.networks.blocks import ConvNormReLU, Network, segmentation_layer


class LeanUNet(Network):
    """A strided stem halves the picture, skips are added, and a pixel shuffle restores the size.

    `widths` are the channels at 1/2, 1/4, … size, and `depths` the encoder's further convolutions
    there. H and W must be multiples of 16.
    """

    def __init__(
        self,
        channels: int = 4,
        widths: Sequence[int] = (16, 32, 64, 96),
        depths: Sequence[int] = (1, 1, 1, 2),
        outputs: int = 1,
    ) -> None:
        super().__init__(channels, outputs)
        if not 1 <= len(widths) <= 6:
            raise ValueError("give one to six widths")
        entries = [ConvNormReLU(channels, widths[0], kernel=4, stride=2)]
        entries += [ConvNormReLU(fine, coarse, stride=2) for fine, coarse in pairwise(widths)]
        self.encoder = nn.ModuleList(
            nn.Sequential(entry, *(ConvNormReLU(width, width) for _ in range(depth)))
            for entry, width, depth in zip(entries, widths, depths, strict=True)
        )
        rising = list(pairwise(reversed(widths)))
        self.narrow = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for coarse, fine in rising)
        self.decoder = nn.ModuleList(ConvNormReLU(fine, fine) for _, fine in rising)
        self.head = segmentation_layer(widths[0], outputs=4 * outputs, kernel=3)

    def forward(self, features: Tensor) -> Tensor:
        skips = []
        for stage in self.encoder:
            features = stage(features)
            skips.append(features)
        skips.pop()
        for narrow, stage in zip(self.narrow, self.decoder, strict=True):
            features = functional.interpolate(narrow(features), scale_factor=2.0)
            skip = skips.pop()
            if len(skips) >= 3:  # below a sixteenth of the size, a side may be odd
                features = features[..., : skip.shape[2], : skip.shape[3]]
            features = stage(features.add_(skip))
        return functional.pixel_shuffle(self.head(features), 2)
