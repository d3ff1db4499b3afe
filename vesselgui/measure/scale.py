"""Where micrometres come from, and whether to believe them."""

from typing import NamedTuple

from vesselgui.anatomy.disc import Disc

ASSUMED_DISC = 1800  # µm
POSSIBLE_DISCS = 1000, 3000  # µm
POSSIBLE_PIXELS, POSSIBLE_PICTURE = (1.5, 60), 60_000  # µm, where there is no disc to go by
PIXEL_SIZES = 0.1, 200  # µm


class ScaleSources(NamedTuple):
    """Micrometres per pixel, in order of precedence."""

    user: float | None = None
    dicom: float | None = None
    assume_disc: bool = False
    picture_side: int = 0  # the longer one, in pixels


class Scale(NamedTuple):
    micrometres_per_pixel: float | None = None
    source: str = "none"
    question: str = ""

    @property
    def is_assumed(self) -> bool:
        return self.source.startswith("assumed")


def choose_scale(sources: ScaleSources, disc: Disc | None) -> Scale:
    if sources.user:
        return Scale(sources.user, "user", _question("Your scale", sources.user, disc))
    question = ""
    if sources.dicom and disc:
        question = _question("The DICOM scale", sources.dicom, disc)
    elif sources.dicom and not _fits_a_retina(sources.dicom, sources.picture_side):
        question = f"The DICOM scale of {sources.dicom:g} µm per pixel fits no picture of a retina."
    if sources.dicom and not question:
        return Scale(sources.dicom, "DICOM")
    # Cameras often store a dummy or the sensor's pitch, and nobody chose to use it.
    if question:
        question += " It is not used."
    if sources.assume_disc and disc:
        return Scale(ASSUMED_DISC / disc.diameter, f"assumed {ASSUMED_DISC} um disc", question)
    return Scale(question=question)


def _fits_a_retina(scale: float, side: int) -> bool:
    return POSSIBLE_PIXELS[0] <= scale <= POSSIBLE_PIXELS[1] and scale * side <= POSSIBLE_PICTURE


def _question(subject: str, scale: float, disc: Disc | None) -> str:
    if not disc or POSSIBLE_DISCS[0] <= scale * disc.diameter <= POSSIBLE_DISCS[1]:
        return ""
    return (
        f"{subject} of {scale:g} µm per pixel makes the optic disc {scale * disc.diameter:,.0f} µm "
        "across, which no eye has. Is the scale or the disc wrong?"
    )
