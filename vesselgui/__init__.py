"""Segment and correct the retinal vessels in fundus photographs."""

from importlib import import_module
from typing import Any

__version__ = "0.3.0"

# Resolved on first use, so that the window opens before torch has loaded.
_HOMES = {
    "Project": "vesselgui.project.project",
    "VesselError": "vesselgui.errors",
    "load_model": "vesselgui.inference.model",
    "measure_image": "vesselgui.workflows.measured_image",
    "read_image": "vesselgui.io.photographs",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'vesselgui' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
