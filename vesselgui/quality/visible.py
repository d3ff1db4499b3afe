"""The part of the field that is measured."""

import cv2

from vesselgui.imaging.geometry import Box, Mask, as_bytes
from vesselgui.quality.picture import Picture
from vesselgui.quality.views import square


def visible_field(picture: Picture) -> Mask:
    """The field less shadows, flare and lashes, at the photograph's size."""
    visible = picture.field.mask(Box.whole(picture.pixels.shape))
    if picture.hidden.any():
        view, hidden = picture.overview, as_bytes(picture.hidden)
        # Carried past the rim, so that enlarging leaves no sliver along it.
        hidden[~view.inside] = cv2.dilate(hidden, square(5))[~view.inside]
        visible[view.box.slices] &= cv2.resize(hidden, view.box.shape[::-1]) < 128
    return visible
