"""What kind of picture this is. It decides what the models are shown, so it needs none of them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import cv2
import numpy as np

from vesselgui.imaging.field_of_view import FieldOfView, find_field_of_view
from vesselgui.imaging.geometry import RGB, Box, Mask
from vesselgui.imaging.working_scale import WorkingImage
from vesselgui.quality.hidden import SIDE, find_hidden
from vesselgui.quality.layout import field_within_lens, shows_two_eyes
from vesselgui.quality.views import overview_of, without_margin

Kind = Literal[
    "colour", "grey", "angiogram", "crop", "ultra-widefield", "two eyes", "not a fundus photograph"
]
NOT_A_FUNDUS: Kind = "not a fundus photograph"
# DICOM's names for scans, radiographs, endoscopy, microscopy and documents. OPT is OCT.
OTHER_MODALITIES = {"CT", "MR", "US", "CR", "DX", "MG", "NM", "PT", "XA", "RF", "IO", "PX", "ES"}
OTHER_MODALITIES |= {"SM", "GM", "OPT", "OCT", "OPM", "OPV", "DOC", "SEG", "RTDOSE", "RTIMAGE"}
GLANCE = 160  # pixels across the field, for its colours and layout
RIDGE_SIDE = 384
LEAST_OF_CIRCLE = 0.8  # cameras cut the rest off at the top and bottom
SMALLEST_SCAN = 480  # pixels; scanning ophthalmoscopes fill a grey square of at least this side
SMALLEST_WIDEFIELD = 1500  # pixels


@dataclass(frozen=True, eq=False)
class Picture:
    pixels: RGB
    kind: Kind
    field: FieldOfView
    colour: tuple[float, ...]  # the field's mean red, green and blue
    inverted: bool = False  # its vessels are bright
    needs_field_size: bool = False  # its extent says nothing of its scale

    def for_models(self, pixels: RGB) -> RGB:
        """These pixels with dark vessels, which is all that the models know."""
        return ~pixels if self.inverted else pixels

    @cached_property
    def overview(self) -> WorkingImage:
        return overview_of(self.pixels, self.field, SIDE)

    @cached_property
    def hidden(self) -> Mask:
        """Shadows, flare and lashes, in the overview."""
        return find_hidden(self.overview, self.inverted)

    @property
    def visible_share(self) -> float:
        return 1 - np.count_nonzero(self.hidden) / np.count_nonzero(self.overview.inside)

    @property
    def lost_share(self) -> float:
        """What is hidden, and what lies in a shadow so deep that it passes for the surround."""
        if self.field.frame == "none" or self.needs_field_size:
            return 1 - self.visible_share
        view = self.overview
        circle = np.pi / 4 * (self.field.diameter * view.pixel_size) ** 2
        whole = LEAST_OF_CIRCLE * min(circle, self.pixels[..., 0].size * view.pixel_size**2)
        return 1 - self.visible_share * min(np.count_nonzero(view.inside) / whole, 1)

    @property
    def lopsided_share(self) -> float:
        """What is hidden, or missing on one side only. A camera cuts both sides alike."""
        if self.field.centre is None:
            return 1 - self.visible_share
        outline, last = self.field.outline, np.subtract(self.pixels.shape[1::-1], 1)
        both = np.vstack([outline, (2 * self.field.centre - outline).clip(0, last)])
        own, whole = (
            cv2.contourArea(cv2.convexHull(p.astype(np.float32))) for p in (outline, both)
        )
        return 1 - self.visible_share * own / whole


def inspect_picture(pixels: RGB, modality: str = "") -> Picture:
    """`modality` is DICOM's, if the picture has one."""
    field = find_field_of_view(pixels)
    glance = overview_of(pixels, field, GLANCE)
    is_grey = _is_grey(glance)
    if modality in OTHER_MODALITIES:
        return Picture(pixels, NOT_A_FUNDUS, field, _mean_colour(glance))
    if shows_two_eyes(pixels, field):
        return Picture(pixels, "two eyes", field, _mean_colour(glance))
    is_wide = _is_ultra_widefield(field, _mean_colour(glance))
    if not (is_grey or is_wide) and (within := field_within_lens(glance, field)):
        field, glance = within, overview_of(pixels, within, GLANCE)
    rows, columns = glance.box.shape
    is_scan = is_grey and SMALLEST_SCAN <= min(rows, columns) > 0.85 * max(rows, columns)
    is_crop = (field.frame == "none" and not is_scan) or _is_cut_from_one_side(glance, field)
    inverted = is_grey and _has_bright_vessels(overview_of(pixels, field, RIDGE_SIDE))
    kind: Kind = "grey" if is_grey else "colour"
    if inverted:
        kind = "angiogram"
    elif is_wide or is_crop:
        kind = "ultra-widefield" if is_wide else "crop"
    return Picture(pixels, kind, field, _mean_colour(glance), inverted, is_wide or is_crop)


def _mean_colour(view: WorkingImage) -> tuple[float, ...]:
    return tuple(cv2.mean(view.pixels, view.inside.view(np.uint8))[:3])


def _is_grey(view: WorkingImage) -> bool:
    red, green, blue = cv2.split(view.pixels)
    tint = cv2.max(cv2.absdiff(red, green), cv2.absdiff(blue, green))
    return cv2.mean(tint, view.inside.view(np.uint8))[0] < 0.04 * _mean_colour(view)[1] + 0.5


def _is_cut_from_one_side(view: WorkingImage, field: FieldOfView) -> bool:
    """Whether the retina fills two of the picture's corners, and some surround is left."""
    fills_picture = min(np.divide(view.box.shape, view.photograph_shape)) > 0.8
    corners = view.inside[np.ix_([1, -2], [1, -2])]
    return bool(field.frame == "other" and fills_picture and corners.sum() >= 2)


def _is_ultra_widefield(field: FieldOfView, colour: tuple[float, ...]) -> bool:
    """These cameras scan an oval, most of them with a red and a green laser and no blue."""
    red, green, blue = colour
    rows, columns = Box.around(field.outline).shape
    is_large = columns >= SMALLEST_WIDEFIELD
    if field.frame == "circle":
        return is_large and blue < 1 and green > 0.6 * red > 5
    is_red_green = blue < 0.06 * min(red, green) or blue < 0.3 * red < 0.35 * green
    is_oval = field.frame == "other" and columns > 1.15 * rows
    return (is_large and is_oval) or (is_red_green and (is_large or is_oval))


def _has_bright_vessels(view: WorkingImage) -> bool:
    """Whether bright lines outweigh dark ones. Spots, such as exudates, count for neither."""
    shades = cv2.GaussianBlur(view.pixels[..., 1].astype(np.float32), (0, 0), 1.2)
    inner = without_margin(view.inside, 10)[::2, ::2]
    xx, yy, xy = (
        cv2.Sobel(shades, -1, *order)[::2, ::2][inner] for order in ((2, 0), (0, 2), (1, 1))
    )
    if not len(xx):
        return False
    # The Hessian's eigenvalues are (trace ± gap) / 2, and across a line one of them is zero.
    trace, gap = xx + yy, np.hypot(xx - yy, 2 * xy)
    lines = np.sign(trace) * np.minimum(np.abs(trace), gap)
    brightest, darkest = np.percentile(lines, [2, 98])
    return bool(-brightest > 1.1 * darkest)
