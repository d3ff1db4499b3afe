"""What a project knows about itself and its images. docs/formats.md describes how it is stored."""

from datetime import datetime
from functools import cached_property
from typing import Annotated, Literal, NamedTuple, get_args

from msgspec import Meta, Struct

from vesselgui.anatomy.disc import Disc
from vesselgui.annotation.edits import Probability, Quality
from vesselgui.imaging.geometry import Levels, Mask
from vesselgui.io.identity import FileStamp

State = Literal["new", "edited", "flagged", "approved", "excluded"]
STATES: tuple[State, ...] = get_args(State)
Action = Literal["approve", "reopen", "flag", "unflag", "exclude", "include"]
Positive = Annotated[float, Meta(gt=0)]


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


class ReviewEvent(Struct, frozen=True, omit_defaults=True, gc=False):
    """One line of an image's review log."""

    action: Action
    reader: str
    time: str
    reason: str = ""
    approval: str = ""  # the id of the revision that was approved
    token: int = 0  # of the edit that it was approved at


class ImageRecord(Struct, frozen=True, omit_defaults=True, dict=True):
    """Approval, flag and exclusion are independent. Each is read from the review log."""

    id: str
    path: str  # relative to the project's folder, with forward slashes
    content_hash: str = ""
    stamp: FileStamp = FileStamp()  # of the file when it last had that content
    has_edits: bool = False  # even if all are undone
    token: int = 0  # of the last edit in force
    pinned: bool = False
    overruled_quality: Quality | None = None  # from the edits, for lists that do not read those
    edited_by: str = ""
    edited_at: str = ""
    reviews: tuple[ReviewEvent, ...] = ()
    note: str = ""
    patient: str = ""
    eye: str = ""
    visit: str = ""
    micrometres_per_pixel: Positive | None = None
    field_diameter: Positive | None = None
    signed_disc: Disc | None = None  # format 2 kept a model's disc only in the approval

    @cached_property
    def state(self) -> State:
        if self.exclusion:
            return "excluded"
        if self.signature:
            return "approved"
        if self.flagged:
            return "flagged"
        return "edited" if self.pinned else "new"

    @property
    def signature(self) -> ReviewEvent | None:
        """An approval holds for exactly the work that was approved, so undo can bring it back."""
        event = self._in_force("approve", "reopen")
        return event if event and event.token == self.token else None

    @property
    def exclusion(self) -> ReviewEvent | None:
        return self._in_force("exclude", "include")

    @property
    def flagged(self) -> bool:
        return self._in_force("flag", "unflag") is not None

    @property
    def approval(self) -> str:
        """The id of the latest approved revision, in force or not."""
        return next((event.approval for event in reversed(self.reviews) if event.approval), "")

    @property
    def reason(self) -> str:
        """Why the image is excluded."""
        return self.exclusion.reason if self.exclusion else ""

    @property
    def reader(self) -> str:
        """Who put the image into its state."""
        return self._author[0]

    @property
    def time(self) -> str:
        return self._author[1]

    @property
    def _author(self) -> tuple[str, str]:
        if event := self.exclusion or self.signature or self._in_force("flag", "unflag"):
            return event.reader, event.time
        return (self.edited_by, self.edited_at) if self.pinned else ("", "")

    def _in_force(self, action: Action, opposite: Action) -> ReviewEvent | None:
        for event in reversed(self.reviews):
            if event.action in (action, opposite):
                return event if event.action == action else None
        return None


class Provenance(Struct, frozen=True):
    """Where a mask came from."""

    starting_point: str
    model: str = ""
    model_hash: str = ""
    threshold: float | None = None
    pixels_added: int | None = None
    pixels_removed: int | None = None
    graders: str = ""  # of an adjudicated mask


class Approval(Struct, frozen=True):
    id: str
    image: str
    reader: str
    time: str
    shape: tuple[int, int]
    provenance: Provenance
    micrometres_per_pixel: float | None = None
    disc: Disc | None = None
    kinds_seen: bool = False  # a person had the model's kinds on screen
    kinds_model_hash: str = ""


class Revision(NamedTuple):
    """What was approved."""

    approval: Approval
    mask: Mask
    marks: Levels | None  # the reader's own; None if no vessel is marked
    kinds: Levels | None = None  # as shown; None if no model had proposed any


class ModelVersion(Struct, frozen=True):
    """A model that the project holds."""

    hash: str
    name: str
    time: str
    images: list[str] = []  # the names of those it was tuned on
    dice_before: float | None = None
    dice_after: float | None = None
    summary: str = ""
    refused: bool = False  # it did not pass its check, and is kept only to be looked at
    task: Literal["vessels", "kinds"] = "vessels"


class View(Struct, frozen=True):
    image: str
    centre: tuple[float, float]
    zoom: float | None  # None is "fit to the window"


class Settings(Struct, frozen=True):
    folder: str = "."  # the photographs', relative to the project file if it lies among them
    reader: str = ""
    model: str = "default"  # a shipped model's name, or the hash of one in `versions`
    kinds_model: str = ""  # the hash of one in `versions`, or empty for the shipped one
    thresholds: dict[str, Probability] = {}  # the default for each model, by hash
    locked: bool = False
    blind: bool = False
    field_diameter: Positive | None = None
    micrometres_per_pixel: Positive | None = None  # for images without their own
    assume_disc: bool = False
    graders: tuple[str, ...] = ()  # an adjudicator's: the two project files, from the folder
    view: View | None = None
    versions: list[ModelVersion] = []
