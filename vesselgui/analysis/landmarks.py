"""The optic disc and the fovea, and the scale that the disc gives to a crop."""

from vesselgui.annotation.edits import ProposedLandmarks
from vesselgui.imaging.field_of_view import FieldOfView
from vesselgui.imaging.geometry import RGB
from vesselgui.inference.landmarks import find_landmarks
from vesselgui.inference.on_demand import landmark_model, loaded
from vesselgui.quality.field_size import field_size_from_disc
from vesselgui.quality.picture import Picture


def choose_field_size(
    picture: Picture, model_pixels: RGB, field_diameter: float | None, device: str
) -> float | None:
    """What every model takes as the field's diameter. None is the diameter that was found."""
    if field_diameter or not picture.needs_field_size:
        return field_diameter
    return field_size_from_disc(
        picture, lambda size: propose_landmarks(model_pixels, picture.field, size, device).disc
    )


def propose_landmarks(
    model_pixels: RGB, field: FieldOfView, field_size: float | None, device: str
) -> ProposedLandmarks:
    file = landmark_model()
    found = find_landmarks(loaded(file, device), model_pixels, field, field_size)
    return ProposedLandmarks(
        disc=found.disc, fovea=found.fovea, temporal=found.temporal, model_hash=file.hash
    )
