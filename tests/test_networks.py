import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode

from vesselgui.inference.tiling import run_tiled
from vesselgui.networks import NETWORKS, build_network
from vesselgui.networks.blocks import fold_batch_norm
from vesselgui.networks.mcpanet import AttentionInSeries, CrossPositionAttention
from vesselgui.networks.pcrtam_net import (
    CBAM,
    CSAM,
    ChannelAttentionBlock,
    ResACSP,
    SpatialAttentionBlock,
)
from vesselgui.networks.windows import InWindows

SMALL = {
    "lean-unet": {"widths": [24, 32, 64, 80]},
    "mcpanet": {"width": 16},
    "pcrtam-net": {"width": 8, "patch": 64, "dropout": 0},
    "unet": {"width": 8},
}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def small(name):
    return build_network(name, SMALL[name] | {"channels": 3})


def millions(name, **settings):
    with torch.device("meta"):
        return sum(p.numel() for p in build_network(name, settings).parameters()) / 1e6


def test_parameter_counts_are_within_two_percent_of_the_papers():
    assert millions("mcpanet") == pytest.approx(7.46, rel=0.02)
    assert millions("pcrtam-net") == pytest.approx(16.42, rel=0.02)
    backbone = millions("mcpanet", cross_position=False, multi_scale_input=False)
    assert backbone == pytest.approx(7.42, rel=0.02)
    assert millions("mcpanet", multi_scale_input=False) - backbone == pytest.approx(0.01, abs=0.002)


def plain_cross_position_attention(attention, f):
    m, n, v = (layer(f)[0] for layer in (attention.m, attention.n, attention.v))
    rows, columns = f.shape[2:]
    result = f.clone()
    for y in range(rows):
        for x in range(columns):
            cross = [(y, i) for i in range(columns)] + [(j, x) for j in range(rows) if j != y]
            s = torch.stack([m[:, y, x] @ n[:, j, i] for j, i in cross]).softmax(0)
            result[0, :, y, x] += sum(w * v[:, j, i] for w, (j, i) in zip(s, cross, strict=True))
    return result


def in_series():
    return AttentionInSeries(CrossPositionAttention(16), CrossPositionAttention(16))


@given(st.integers(1, 6), st.integers(1, 6), st.sampled_from([1, 30]))
def test_cross_position_attention_is_equations_1_and_2(rows, columns, size):
    attention, readout = in_series().double(), torch.randn(1, 16).double()
    f = (size * torch.randn(1, 16, rows, columns).double()).requires_grad_()
    plain = plain_cross_position_attention(attention[0], f)
    plain = plain_cross_position_attention(attention[1], plain)
    result, expected = attention(f, readout), nn.functional.conv2d(plain, readout[..., None, None])
    assert torch.allclose(result, expected)
    assert torch.allclose(
        *(torch.autograd.grad(y.square().sum(), f)[0] for y in (result, expected))
    )


def test_cross_position_attention_never_relates_all_pairs_of_pixels():
    sizes = []

    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, operation, types, arguments=(), keywords=None):
            result = operation(*arguments, **keywords or {})
            sizes.append(result.numel() if isinstance(result, torch.Tensor) else 0)
            return result

    with Watch():
        in_series()(torch.randn(1, 16, 48, 40), torch.randn(1, 16))
    assert max(sizes) <= 48 * 40 * (48 + 40)


def test_the_spatial_attention_block_is_equation_1():
    block, f = SpatialAttentionBlock(6).double().eval(), torch.randn(1, 6, 3, 4).double()
    e, m, values = (each[0].flatten(1) for each in (block.e(f), block.m(f), f))
    expected = torch.zeros_like(values)
    for y in range(12):
        total = sum(torch.exp(e[:, y] @ m[:, other]) for other in range(12))
        for x in range(12):
            expected[:, y] += torch.exp(e[:, y] @ m[:, x]) / total * values[:, x]
    assert torch.allclose(block(f)[0].flatten(1), expected)


def test_the_channel_attention_block_is_equation_2():
    f = torch.randn(5, 3, 4).double() / 2
    expected = torch.zeros_like(f)
    for y in range(5):
        total = sum(torch.exp((f[other] * f[y]).sum()) for other in range(5))
        for x in range(5):
            expected[y] += torch.exp((f[x] * f[y]).sum()) / total * f[x]
    assert torch.allclose(ChannelAttentionBlock()(f[None])[0], expected)


def test_cbam_is_equations_3_and_4():
    cbam, f = CBAM(8).double(), torch.randn(8, 5, 6).double()
    w0, w1 = (cbam.mlp[index].weight[..., 0, 0] for index in (0, 2))
    pooled = f.flatten(1).mean(1), f.flatten(1).max(1).values
    weighed = f * sum(w1 @ (w0 @ each).relu() for each in pooled).sigmoid()[:, None, None]
    maps = nn.functional.pad(torch.stack([weighed.mean(0), weighed.max(0).values]), [3] * 4)
    expected = torch.zeros_like(f)
    for y in range(5):
        for x in range(6):
            gate = (cbam.spatial.weight[0] * maps[:, y : y + 7, x : x + 7]).sum().sigmoid()
            expected[:, y, x] = gate * weighed[:, y, x]
    assert torch.allclose(cbam(f[None])[0], expected)


@given(st.integers(1, 70), st.integers(1, 70))
def test_windows_put_every_pixel_back_in_its_place(rows, columns):
    features = torch.randn(2, 3, rows, columns)
    assert torch.allclose(InWindows(nn.Identity(), 16)(features), features)


def test_windows_and_tiles_fade_into_one_another():
    class Mean(nn.Module):
        """As unlike from one window to the next as a module can be."""

        def forward(self, features):
            return features.mean((2, 3), keepdim=True).expand_as(features)

    ramp = torch.arange(1024.0).expand(1, 1, 80, -1)
    assert InWindows(Mean(), 64)(ramp).diff().abs().max() <= 56 / 8 + 1e-3
    tiled = run_tiled(
        lambda part: np.full(part.shape, part.mean()), ramp[0].permute(1, 2, 0).numpy(), 256
    )[..., 0]
    assert np.abs(np.diff(tiled)).max() <= 256 / 32 + 1e-3


@given(st.integers(1, 900), st.integers(1, 900))
def test_a_picture_of_any_size_is_run_in_bounded_tiles(rows, columns):
    def network(tile):
        assert max(tile.shape) <= 512 and tile.shape[0] % 16 == tile.shape[1] % 16 == 0
        return tile

    features = np.random.default_rng(0).random((rows, columns, 1), np.float32)
    assert np.allclose(run_tiled(network, features, 256), features, atol=1e-6)


@pytest.mark.parametrize("name", NETWORKS)
def test_folding_batch_norm_changes_no_network(name):
    network, batch = small(name), torch.randn(2, 3, 80, 96)
    network(batch * 2 + 1)  # so that the statistics are not the identity
    before = network.eval()(batch)
    fold_batch_norm(network)
    assert before.shape == (2, 1, 80, 96)
    assert torch.allclose(network(batch), before, atol=1e-4)


@pytest.mark.parametrize("name", NETWORKS)
def test_bfloat16_gradients_agree_with_float32(name):
    network = small(name).to(memory_format=torch.channels_last).eval()
    for module in network.modules():
        if isinstance(module, CSAM):
            nn.init.constant_(module.shares, 0.1)
    batch = torch.randn(2, 3, 64, 64).contiguous(memory_format=torch.channels_last)
    kernels, gradients = [p for p in network.parameters() if p.ndim > 1], []
    for mixed in (False, True):
        with torch.autocast("cpu", torch.bfloat16, enabled=mixed):
            loss = network(batch).float().square().mean()
        gradients.append(torch.autograd.grad(loss, kernels))
    for exact, rough in zip(*gradients, strict=True):
        assert (exact - rough).norm() <= 0.5 * exact.norm() + 1e-4


@pytest.mark.parametrize("channels", [40, 48, 80])
def test_dilated_gradients_are_right_at_the_widths_that_torch_gets_wrong(channels):
    pyramid = ResACSP(channels).to(memory_format=torch.channels_last).eval()
    batch = torch.randn(2, channels, 32, 32).contiguous(memory_format=torch.channels_last)
    gradients = []
    for mixed in (False, True):
        with torch.autocast("cpu", torch.bfloat16, enabled=mixed):
            loss = pyramid(batch).float().square().mean()
        gradients.append(torch.autograd.grad(loss, pyramid.branches[3][1][0].weight)[0])
    assert (gradients[0] - gradients[1]).norm() < 0.2 * gradients[0].norm()
