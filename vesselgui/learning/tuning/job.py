"""What passes between a project and the process that fine-tunes for it. No torch."""

from typing import Literal

from msgspec import Struct

Role = Literal["train", "held", "regions"]

# The bits of an item's labels.
VESSEL, CORRECTED = 1, 2


class Item(Struct, frozen=True):
    name: str
    photograph: str
    content_hash: str
    labels: bytes  # a PNG picture
    approved: bool  # otherwise only its corrections were reviewed
    from_model: bool  # the reader began from a model's mask
    patient: str = ""
    siblings: list[str] = []  # the content hashes of the patient's other photographs


class Job(Struct, frozen=True):
    items: list[Item]
    start: bytes  # the model file to start from
    roles: dict[str, Role]
    name: str
    threshold: float
    field_diameter: float | None
    deadline: float  # seconds since the epoch
    seed: int = 0
    device: str = "auto"


class Status(Struct, frozen=True, tag=True):
    stage: str
    loss: float | None = None


class Failure(Struct, frozen=True, tag=True):
    message: str


class Check(Struct, frozen=True):
    """Both models' results on what the new one never saw."""

    images: int
    regions: int  # images of which only parts were held out
    partly_reviewed: int
    seen_before: int  # images that the starting model was first trained on
    errors_before: int
    errors_after: int
    dice_before: float
    dice_after: float
    agreement: float  # Dice of the new masks with the old


class Result(Struct, frozen=True, tag=True):
    model: bytes
    check: Check
    roles: dict[str, Role]
    trained_on: list[str]
    problems: list[str]
    steps: int
    before: bytes  # PNG pictures of a held-out place
    after: bytes


Message = Status | Failure | Result
