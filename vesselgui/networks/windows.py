"""Let a module that was trained on patches see patches again when the picture is large."""

import torch
from torch import Tensor, nn

PIXELS_AT_ONCE = {"cpu": 2**13}  # few enough to stay in the cache; a GPU wants more


class InWindows(nn.Module):
    """Run `module` on overlapping windows of `side`², and cross-fade where they overlap.

    Attention and global pooling depend on the extent of their input, and the outer taps of a
    widely dilated kernel learn nothing from a small patch. The convolutions around such a module
    still run once over the whole picture. Input no larger than a window passes straight through.
    """

    def __init__(self, module: nn.Module, side: int) -> None:
        super().__init__()
        if side < 4:
            raise ValueError("the patch is too small")
        self.module, self.side, self.overlap = module, side, max(2, side // 8)

    def forward(self, features: Tensor, *shared: Tensor) -> Tensor:
        # An exported graph serves every size, so it can have no branch or loop that depends on it.
        exporting = torch.compiler.is_exporting()
        if not exporting and max(features.shape[2:]) <= self.side:
            return self.module(features, *shared)
        batch, channels, rows, columns = features.shape
        down, across = (self._pixels(length, features.device) for length in (rows, columns))
        places = (down * columns)[:, None, :, None] + across[None, :, None, :]
        pixels = features.permute(0, 2, 3, 1).flatten(1, 2).index_select(1, places.flatten())
        windows = pixels.reshape(-1, down.shape[1], across.shape[1], channels).permute(0, 3, 1, 2)
        if exporting:
            results = self.module(windows, *shared).permute(0, 2, 3, 1)
        else:
            at_once = max(1, PIXELS_AT_ONCE.get(features.device.type, 2**20) // self.side**2)
            parts = windows.split(at_once)
            results = torch.cat([self.module(part, *shared).permute(0, 2, 3, 1) for part in parts])
        grid = results.reshape(batch, *places.shape, results.shape[3]).transpose(2, 3)
        joined = self._join(grid.flatten(3, 4).flatten(1, 2), down, 1, rows)
        return self._join(joined, across, 2, columns).permute(0, 3, 1, 2)

    def _pixels(self, length: int, device: torch.device) -> Tensor:
        """Windows × side, along one axis. The last window ends at the edge, so none is padded."""
        side, stride = torch.sym_min(self.side, length), self.side - self.overlap
        count = (length - side + stride - 1) // stride + 1
        starts = (torch.arange(count, device=device) * stride).clamp(max=length - side)
        return starts[:, None] + torch.arange(side, device=device)

    def _join(self, laid_out: Tensor, pixels: Tensor, axis: int, length: int) -> Tensor:
        """Undo `_pixels` along one axis of (N, H, W, C)."""
        count, side = pixels.shape
        starts, place = pixels[:, 0], torch.arange(length, device=pixels.device)
        own = (place[:, None] >= starts + side).sum(1)
        following = (own + 1).clamp(max=count - 1)
        fade = ((place - starts[own] - side + 0.5) / self.overlap + 1).clamp(0, 1).to(laid_out)
        first, second = (
            laid_out.index_select(axis, window * side + (place - starts[window]).clamp(min=0))
            for window in (own, following)
        )
        return first.lerp_(second, fade[:, None, None] if axis == 1 else fade[:, None])
