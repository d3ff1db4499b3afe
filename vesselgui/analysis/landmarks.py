"""The optic disc and the fovea."""

from vesselgui.annotation.edits import ProposedLandmarks
from vesselgui.imaging.field_of_view import FieldOfView
from vesselgui.imaging.geometry import RGB
from vesselgui.inference.on_demand import disc_model, find_disc


def propose_landmarks(
    pixels: RGB, field: FieldOfView, field_diameter: float | None, device: str
) -> ProposedLandmarks:
    disc = find_disc(pixels, field_diameter, device, field)
    return ProposedLandmarks(disc=disc or None, model_hash=disc_model().hash)
