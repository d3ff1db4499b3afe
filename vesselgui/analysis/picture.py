"""What kind of picture it is, where its retina lies, and what the models are shown."""

from vesselgui.imaging.field_of_view import FieldOfView
from vesselgui.imaging.geometry import RGB
from vesselgui.io.decoded import Photograph
from vesselgui.quality.picture import Picture, inspect_picture


def inspect_photograph(photograph: Photograph) -> Picture:
    return inspect_picture(photograph.pixels, photograph.modality)


def field_of(picture: Picture) -> FieldOfView:
    return picture.field


def with_dark_vessels(picture: Picture) -> RGB:
    return picture.for_models(picture.pixels)
