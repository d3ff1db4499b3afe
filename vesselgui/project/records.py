"""What a project knows about itself and its images. docs/formats.md describes how it is stored."""

from datetime import datetime
from typing import Literal, NamedTuple, get_args

from msgspec import Struct

from vesselgui.anatomy.disc import Disc
from vesselgui.imaging.geometry import Levels, Mask
from vesselgui.learning.tuning.job import Role

State = Literal["new", "edited", "flagged", "approved", "excluded"]
STATES: tuple[State, ...] = get_args(State)


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


class ImageRecord(Struct, frozen=True, omit_defaults=True):
    id: str
    path: str  # relative to the project's folder, with forward slashes
    content_hash: str = ""  # empty until there is work that belongs to these very pixels
    size: int = 0
    modified_ns: int = 0
    head: int = 0
    token: int = 0  # of the last edit in force
    pinned: bool = False
    verdict: Literal["", "flagged", "approved", "excluded"] = ""
    approved_token: int = 0
    approval: str = ""  # the id of the latest one
    reason: str = ""
    note: str = ""
    reader: str = ""
    time: str = ""
    patient: str = ""
    eye: str = ""
    visit: str = ""
    micrometres_per_pixel: float | None = None

    @property
    def state(self) -> State:
        # An approval holds for exactly the mask that was approved, so undo can bring it back.
        if self.verdict and (self.verdict != "approved" or self.token == self.approved_token):
            return self.verdict
        return "edited" if self.pinned else "new"


class Provenance(Struct, frozen=True):
    """Where a mask came from."""

    starting_point: str
    model: str
    model_hash: str
    threshold: float | None
    pixels_added: int
    pixels_removed: int


class Approval(Struct, frozen=True):
    id: str
    image: str
    reader: str
    time: str
    shape: tuple[int, int]
    provenance: Provenance
    micrometres_per_pixel: float | None = None
    disc: Disc | None = None  # None if nothing had looked for it


class Revision(NamedTuple):
    approval: Approval
    mask: Mask
    marks: Levels | None


class ModelVersion(Struct, frozen=True):
    """A model that the project holds."""

    hash: str
    name: str
    time: str
    images: list[str] = []  # the names of those it was tuned on
    dice_before: float | None = None
    dice_after: float | None = None
    summary: str = ""


class View(Struct, frozen=True):
    image: str
    centre: tuple[float, float]
    zoom: float | None  # None is "fit to the window"


class Settings(Struct, frozen=True):
    folder: str = "."  # the photographs', relative to the project file if it lies among them
    reader: str = ""
    model: str = "default"  # a shipped model's name, or the hash of one in `versions`
    thresholds: dict[str, float] = {}  # the default for each model, by hash
    locked: bool = False
    blind: bool = False
    field_diameter: float | None = None
    micrometres_per_pixel: float | None = None  # for images without their own
    assume_disc: bool = False
    view: View | None = None
    versions: list[ModelVersion] = []
    roles: dict[str, Role] = {}  # each photograph's part in fine-tuning, by its hashes
