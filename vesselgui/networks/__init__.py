"""Torch modules that map features (N, C, H, W) to vessel logits (N, 1, H, W)."""

from typing import Any

from torch import nn

from vesselgui.errors import VesselError
from vesselgui.networks.lean_unet import LeanUNet

NETWORKS: dict[str, type[nn.Module]] = {"lean-unet": LeanUNet}


def build_network(name: str, settings: dict[str, Any]) -> nn.Module:
    if name not in NETWORKS:
        raise VesselError(f"There is no network {name!r}. Choose from: {', '.join(NETWORKS)}.")
    try:
        return NETWORKS[name](**settings)
    except (TypeError, ValueError, RuntimeError) as error:
        raise VesselError(f"The settings of network {name!r} are wrong: {error}") from error
