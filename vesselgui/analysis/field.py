"""Where in the picture the retina is."""

from vesselgui.imaging.field_of_view import FieldOfView, find_field_of_view
from vesselgui.imaging.geometry import RGB


def find_field(pixels: RGB) -> FieldOfView:
    return find_field_of_view(pixels)
