"""The artery/vein model's levels."""

from vesselgui.annotation.edits import ProposedKinds
from vesselgui.inference.model_file import ModelFile
from vesselgui.inference.on_demand import predict
from vesselgui.quality.picture import NOT_A_FUNDUS, Picture

NEEDS_COLOUR = "Arteries and veins cannot be told apart without colour, so mark them by hand."


def propose_kind_levels(
    picture: Picture, field_size: float | None, kinds_model: ModelFile | None, device: str
) -> ProposedKinds:
    if kinds_model is None or picture.kind == NOT_A_FUNDUS:
        return ProposedKinds(None)
    if max(picture.colour) - min(picture.colour) < 0.04 * picture.colour[1] + 0.5:
        return ProposedKinds(None, reason=NEEDS_COLOUR)
    prediction = predict(kinds_model, picture.pixels, field_size, device, picture.field)
    return ProposedKinds(prediction, kinds_model.hash)
