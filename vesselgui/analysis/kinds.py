"""The artery/vein model's levels."""

from vesselgui.annotation.edits import ProposedKinds
from vesselgui.imaging.field_of_view import FieldOfView
from vesselgui.imaging.geometry import RGB
from vesselgui.inference.model_file import ModelFile
from vesselgui.inference.on_demand import predict


def propose_kind_levels(
    pixels: RGB,
    field: FieldOfView,
    field_diameter: float | None,
    kinds_model: ModelFile | None,
    device: str,
) -> ProposedKinds:
    if kinds_model is None:
        return ProposedKinds(None)
    prediction = predict(kinds_model, pixels, field_diameter, device, field)
    return ProposedKinds(prediction, kinds_model.hash)
