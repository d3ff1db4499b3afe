"""What each task's network should answer for a photograph, at working scale."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from vesselgui.anatomy.landmarks import Landmarks, landmarks_in
from vesselgui.imaging.geometry import Box, Floats, Mask
from vesselgui.imaging.marks import Mark
from vesselgui.imaging.shapes import placed, polygon
from vesselgui.imaging.skeleton import thin
from vesselgui.imaging.working_scale import WorkingImage
from vesselgui.io.masks import read_binary
from vesselgui.learning.labelled import LabelledImage
from vesselgui.learning.recipe import Recipe

# Weights in the loss, beside 1 for a pixel of a vessel mask.
LESION, KIND, LANDMARK, SIDE, CUE = 4, 10, 4, 2, 0.3
SURE_VESSEL = 0.98  # a vessel that the teacher is this sure of may really run through a lesion
DISC_FOVEA_DISTANCE = 2.5  # in disc diameters
TEMPORAL_OF_EYE = {"L": 1 + 0.1j, "R": -1 + 0.1j}  # the fovea lies a little below the disc


class Targets(NamedTuple):
    """Both are rows × columns × outputs. A weight of zero means that the value is unknown."""

    values: Floats
    weights: Floats

    @classmethod
    def unknown(cls, working: WorkingImage, outputs: int) -> "Targets":
        shape = *working.inside.shape, outputs
        return cls(np.zeros(shape, np.float32), np.zeros(shape, np.float32))

    def set(self, output: int, values: Floats | float, weights: Floats | float) -> None:
        self.values[..., output], self.weights[..., output] = values, weights


class Lesson(NamedTuple):
    image: LabelledImage
    working: WorkingImage
    mask: Mask | None  # the vessels, at the photograph's size
    taught: Floats | None  # a teacher's probabilities, rows × columns × outputs
    recipe: Recipe

    def share(self, mask: Mask) -> Floats:
        return self.working.coverage(mask) / np.float32(255)

    def completed(self, labels: Targets, taught_weights: list[Floats | float]) -> Targets:
        """The teacher answers where the labels are silent, and has its share where they are not."""
        if self.taught is None:
            return labels
        for output, weight in enumerate(taught_weights):
            values, weights = labels.values[..., output], labels.weights[..., output]
            share = np.where(
                weights > 0, np.float32(self.recipe.schedule.teacher_share), np.float32(1)
            )
            mixed = values + share * (self.taught[..., output] - values)
            labels.set(output, mixed, np.where(weights > 0, weights, weight))
        return labels


def vessel_targets(lesson: Lesson) -> Targets:
    targets = Targets.unknown(lesson.working, 1)
    if lesson.mask is not None:
        vessels, faintest = lesson.share(lesson.mask), lesson.recipe.faintest_line
        if faintest:  # a vessel finer than a working pixel would fall apart
            vessels = np.maximum(vessels, _centrelines(vessels, faintest))
        targets.set(0, vessels, 1)
    targets = lesson.completed(targets, [1])
    for path in lesson.image.lesions:
        lesion = lesson.share(read_binary(path, lesson.working.photograph_shape)) > 0.3
        targets.weights[lesion] = LESION * (targets.values[lesion] < SURE_VESSEL)
        targets.values[lesion] *= targets.values[lesion] >= SURE_VESSEL
    return targets


def _centrelines(vessels: Floats, faintest: float) -> Floats:
    lines = thin(vessels >= faintest).astype(np.float32)
    return np.minimum(1.15 * cv2.GaussianBlur(lines, (0, 0), 0.5), 1)


def trimmed(vessels: Floats, pixels: float) -> Floats:
    """Thinner by up to a pixel at each edge, with the centrelines left whole."""
    eroded = cv2.erode(vessels, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
    lines = np.minimum(vessels, _centrelines(vessels, 0.5))
    return np.maximum(vessels + pixels * (eroded - vessels), lines)


def kind_targets(lesson: Lesson) -> Targets:
    """Artery rather than vein, and the vessels."""
    targets = Targets.unknown(lesson.working, 2)
    if lesson.mask is not None:
        targets.set(1, lesson.share(lesson.mask), CUE)
    if (marks := lesson.image.read_kinds(lesson.mask)) is not None:
        targets.set(0, *artery_share(lesson.working, marks))
    if lesson.taught is None:
        return targets
    vessels = lesson.taught[..., 1] if lesson.mask is None else targets.values[..., 1]
    near = cv2.GaussianBlur(np.ascontiguousarray(vessels), (0, 0), 1)
    # People's kinds are complete, so the teacher adds none to them.
    return lesson.completed(targets, [KIND * near if marks is None else 0, CUE])


def artery_share(working: WorkingImage, marks: Floats) -> tuple[Floats, Floats]:
    """The target and weight of the kind. Both reach a little past the edge, as masks differ."""
    arteries, veins = (
        cv2.GaussianBlur(working.coverage(marks == kind.value) / np.float32(255), (0, 0), 0.8)
        for kind in (Mark.ARTERY, Mark.VEIN)
    )
    either = arteries + veins
    return (arteries + 1e-4) / (either + 2e-4), KIND * either


def landmark_targets(lesson: Lesson) -> Targets:
    """The disc, a blot on the fovea, the disc's temporal side, and the vessels."""
    image, working = lesson.image, lesson.working
    targets = Targets.unknown(working, 4)
    if lesson.mask is not None:
        targets.set(3, lesson.share(lesson.mask), CUE)
    rows, columns = np.indices(working.inside.shape, np.float32)
    places = columns + 1j * rows

    def set_fovea(fovea: complex, diameter: float) -> None:
        targets.set(1, np.exp(-0.5 * (abs(places - fovea) / (0.2 * diameter)) ** 2), LANDMARK)

    def set_side(disc: complex, temporal: complex, diameter: float) -> None:
        towards = np.cos(np.angle(places - disc) - np.angle(temporal))
        targets.set(2, 0.5 + 0.5 * towards, np.where(abs(places - disc) < 1.5 * diameter, SIDE, 0))

    if image.centres:
        centres = np.array(image.centres) * working.photograph_shape[1] - working.box.origin
        disc, fovea = ((centres + 0.5) * working.pixel_size - 0.5) @ (1, 1j)
        diameter = abs(fovea - disc) / DISC_FOVEA_DISTANCE
        # A centre says nothing of the disc's edge, so the ring where that may lie is unknown.
        distances = abs(places - disc) / diameter
        targets.set(0, distances < 0.5, LANDMARK * (abs(distances - 0.55) > 0.25))
        set_fovea(fovea, diameter)
        set_side(disc, fovea - disc, diameter)
    elif lesson.taught is not None and (found := _taught_landmarks(lesson.taught, working)).disc:
        # Its findings are drawn anew, or the pupil would learn the teacher's hesitation too.
        outline = placed(*polygon(found.disc.outline()), Box.whole(places.shape))
        targets.set(0, cv2.GaussianBlur(outline.astype(np.float32), (0, 0), 0.7), LANDMARK)
        disc, diameter = complex(*found.disc.centre), found.disc.diameter
        if found.fovea:
            set_fovea(complex(*found.fovea), diameter)
        if image.eye:
            set_side(disc, TEMPORAL_OF_EYE[image.eye], diameter)
        elif found.fovea:
            set_side(disc, complex(*found.fovea) - disc, diameter)
    if image.disc:
        targets.set(0, lesson.share(read_binary(image.disc, working.photograph_shape)), LANDMARK)
    return lesson.completed(targets, [0, 1, 0, CUE])


def _taught_landmarks(taught: Floats, working: WorkingImage) -> Landmarks:
    """In working pixels."""
    box, probabilities = Box.whole(working.inside.shape), taught.clip(1e-4, 1 - 1e-4)
    frame = WorkingImage(working.pixels, working.inside, box, box.shape)
    return landmarks_in(np.log(probabilities / (1 - probabilities)), frame)


TARGETS: dict[str, Callable[[Lesson], Targets]] = {
    "vessels": vessel_targets,
    "kinds": kind_targets,
    "landmarks": landmark_targets,
}
