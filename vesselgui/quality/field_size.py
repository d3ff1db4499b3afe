"""The scale of a crop or an ultra-widefield picture, from its optic disc."""

from collections.abc import Callable

from vesselgui.anatomy.disc import Disc
from vesselgui.imaging.geometry import Box
from vesselgui.quality.picture import Picture

DISCS_PER_FIELD = 7  # an ordinary 45° field is about 13 mm across, and a disc 1.8 mm
CROP_TRIALS = 1, 2, 0.5  # field sizes to look for the disc at, as shares of the picture's extent
WIDEFIELD_TRIALS = 0.22, 0.4
SMALLEST = 400  # pixels; the models have seen no coarser field
SAME_SIZE = 1.25


def field_size_from_disc(
    picture: Picture, find_disc: Callable[[float], Disc | None]
) -> float | None:
    """The pixels that an ordinary field would span, or None if no disc is found for sure.

    `find_disc` looks for the disc, given a field size. A disc counts only if it is found again
    at the size that it implies.
    """
    extent = picture.field.diameter
    is_wide = picture.kind == "ultra-widefield" or (
        picture.inverted and picture.field.frame != "none"
    )
    for share in WIDEFIELD_TRIALS if is_wide else CROP_TRIALS:
        disc = find_disc(max(share * extent, SMALLEST / 2))
        if not disc or disc.diameter > min(Box.around(picture.field.outline).shape):
            continue
        again = find_disc(DISCS_PER_FIELD * disc.diameter)
        if (
            again
            and disc.distances(again.centre) < 0.25
            and 1 / SAME_SIZE < again.diameter / disc.diameter < SAME_SIZE
        ):
            return max(DISCS_PER_FIELD * again.diameter, SMALLEST)
    return None
