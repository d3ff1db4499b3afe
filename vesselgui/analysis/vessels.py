"""The vessel model's levels."""

from vesselgui.annotation.edits import BaseMask
from vesselgui.imaging.field_of_view import FieldOfView
from vesselgui.imaging.geometry import RGB
from vesselgui.inference.model_file import ModelFile
from vesselgui.inference.on_demand import predict


def segment_vessels(
    model_pixels: RGB,
    field: FieldOfView,
    field_size: float | None,
    model: ModelFile | None,
    device: str,
) -> BaseMask:
    if model is None:
        return BaseMask.blank((len(model_pixels), model_pixels.shape[1]))
    return BaseMask(
        kind="model",
        prediction=predict(model, model_pixels, field_size, device, field),
        model=model.info.name,
        model_hash=model.hash,
        threshold=model.info.threshold,
    )
