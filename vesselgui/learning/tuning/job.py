"""What passes between a project and the process that fine-tunes for it. No torch."""

from typing import Literal

from msgspec import Struct

Task = Literal["vessels", "kinds"]

# The bits of an item's labels. The two lowest are the kinds, as `Mark` has them, where a person
# has marked them or has seen and approved them.
KIND, MARKED, VESSEL, CORRECTED = 3, 4, 8, 16


class Item(Struct, frozen=True):
    name: str
    photograph: str
    content_hash: str
    labels: bytes  # a PNG picture
    tasks: list[Task]  # what it can teach
    approved: bool  # otherwise only its corrections and marks were reviewed
    from_model: bool  # the reader began from a model's mask
    field_diameter: float | None = None


class Start(Struct, frozen=True):
    """A model to fine-tune."""

    task: Task
    model: bytes
    threshold: float
    new_name: str


class Job(Struct, frozen=True):
    items: list[Item]
    starts: list[Start]
    deadline: float  # seconds since the epoch
    seed: int = 0
    device: str = "auto"
    steps: int = 0  # if given, it trains for so many steps and ignores the deadline


class Status(Struct, frozen=True, tag=True):
    stage: str
    loss: float | None = None


class Failure(Struct, frozen=True, tag=True):
    message: str


class Check(Struct, frozen=True):
    """Both models' results on reviewed pixels that neither has learnt from.

    A score is Dice for vessels, and the share that is right for kinds.
    """

    images: int  # that have such pixels
    approved: int  # of those images
    errors_before: int
    errors_after: int
    score_before: float
    score_after: float
    agreement: float = 1  # the new model's score against the old, where nobody has reviewed
    density_change: float = 0  # of whole masks; −0.05 is 5% less
    width_change: float = 0
    learnt_before: bool = False  # the starting model had learnt from all of every photograph


class BeforeAndAfter(Struct, frozen=True):
    name: str
    before: bytes  # PNG pictures
    after: bytes


class Tuned(Struct, frozen=True):
    task: Task
    model: bytes
    images: list[str]  # the names of those that it learnt from
    steps: int
    check: Check
    crops: list[BeforeAndAfter]


class Result(Struct, frozen=True, tag=True):
    tuned: list[Tuned]
    problems: list[str]


Message = Status | Failure | Result
