"""The vessel model's levels."""

from vesselgui.annotation.edits import BaseMask
from vesselgui.imaging.field_of_view import FieldOfView
from vesselgui.imaging.geometry import RGB
from vesselgui.inference.model_file import ModelFile
from vesselgui.inference.on_demand import predict


def segment_vessels(
    pixels: RGB,
    field: FieldOfView,
    field_diameter: float | None,
    model: ModelFile | None,
    device: str,
) -> BaseMask:
    if model is None:
        return BaseMask.blank((len(pixels), pixels.shape[1]))
    return BaseMask(
        kind="model",
        prediction=predict(model, pixels, field_diameter, device, field),
        model=model.info.name,
        model_hash=model.hash,
        threshold=model.info.threshold,
    )
