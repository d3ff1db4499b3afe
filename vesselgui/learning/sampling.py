"""Draw batches of randomly altered crops, so that the network meets many cameras."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.random import Generator

from vesselgui.imaging.geometry import Box, Floats
from vesselgui.learning.examples import Example
from vesselgui.learning.lesions import add_choroid, add_cup, add_lesions
from vesselgui.learning.recipe import Augmentation, Schedule

PIXEL_SIZE = 3  # its channel in local contrast
UPRIGHT_TILT = 40  # degrees either way


class Crop(NamedTuple):
    """Each is rows × columns × channels."""

    features: Floats
    targets: Floats
    weights: Floats

    @property
    def is_local_contrast(self) -> bool:
        return bool(self.features.shape[2] > PIXEL_SIZE)


def draw_batch(
    examples: Sequence[Example], schedule: Schedule, augmentation: Augmentation, step: int
) -> Floats:
    """Batch × rows × columns × layers. It depends on the seed and step alone, so runs resume."""
    rng = np.random.default_rng([schedule.seed, step])
    chances = np.array([example.chance for example in examples])
    shape = schedule.batch, schedule.crop, schedule.crop, examples[0].layers.shape[2]
    batch = np.empty(shape, np.float32)
    drawn = rng.choice(len(examples), schedule.batch, p=chances / chances.sum())
    for layers, index in zip(batch, drawn, strict=True):
        crop = _turned_crop(examples[index], schedule.crop, augmentation, rng)
        if crop.is_local_contrast:
            _alter_contrast(crop, augmentation, rng)
        else:
            _alter_picture(crop, augmentation, rng)
        if augmentation.narrow_field and rng.random() < augmentation.narrow_field:
            _narrow_field(crop, rng)
        cv2.mixChannels(crop, [layers], np.arange(shape[3]).repeat(2).tolist())
    return batch


def _turned_crop(example: Example, side: int, augmentation: Augmentation, rng: Generator) -> Crop:
    centre = example.centres[rng.integers(len(example.centres))] + rng.uniform(-1, 1, 2) * side / 4
    zoom = np.exp(rng.uniform(*np.log(augmentation.zoom)))
    angle, mirror = rng.uniform(0, 2 * np.pi), rng.choice([-1, 1])
    if augmentation.upright:
        angle, mirror = (angle - np.pi) * UPRIGHT_TILT / 180, 1
    if augmentation.warp < 1 and rng.random() >= augmentation.warp:
        centre, zoom, angle, mirror = centre.round(), 1, 0, 1
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    to_source = turn * [mirror, 1] / zoom
    reach = int(np.abs(to_source).sum(1).max() * side / 2) + 3
    centre = centre.clip(0, np.array(example.layers.shape[1::-1]) - 1)
    window = Box.around([centre]).grown(reach).clipped(example.layers.shape)
    shift = centre - window.origin - to_source @ [side / 2, side / 2]
    matrix = np.column_stack([to_source, shift])

    # torch widens float16 several times as fast as numpy.
    source = torch.from_numpy(example.layers[window.slices]).float().numpy()

    def warp(channels: slice, interpolation: int) -> Floats:
        wanted = range(source.shape[2])[channels]
        layers = np.empty((*source.shape[:2], len(wanted)), np.float32)
        cv2.mixChannels([source], [layers], [n for to, at in enumerate(wanted) for n in (at, to)])
        flags = interpolation | cv2.WARP_INVERSE_MAP
        return np.atleast_3d(cv2.warpAffine(layers, matrix, (side, side), flags=flags))

    outputs = example.outputs
    # Cubic keeps the finest vessels as sharp as the network will see them later.
    crop = Crop(
        warp(slice(0, -2 * outputs), cv2.INTER_CUBIC),
        warp(slice(-2 * outputs, -outputs), cv2.INTER_CUBIC).clip(0, 1),
        warp(slice(-outputs, None), cv2.INTER_LINEAR),
    )
    if crop.is_local_contrast:
        sizes = crop.features[..., PIXEL_SIZE]
        own = float(example.layers[(*example.centres[len(example.centres) // 2, ::-1], PIXEL_SIZE)])
        # Pixels finer than the working ones look alike, and their size would only name the camera.
        if augmentation.pixel_size and 0 < own < 1 and rng.random() < augmentation.pixel_size:
            sizes *= rng.uniform(0.25, 1) / own
        sizes *= zoom
    return crop


def _narrow_field(crop: Crop, rng: Generator) -> None:
    """Cut a round field out of the crop, as a camera with a narrower view would."""
    side = len(crop.features)
    field = np.zeros((side, side), np.uint8)
    cv2.circle(field, (side // 2, side // 2), round(side * rng.uniform(0.45, 0.6)), 1, cv2.FILLED)
    for layers in (crop.features, crop.weights):
        layers *= field[..., None]


def _alter_contrast(crop: Crop, augmentation: Augmentation, rng: Generator) -> None:
    colour: Floats = cv2.cvtColor(crop.features, cv2.COLOR_RGBA2RGB)
    vessels = crop.targets[..., -1]
    if augmentation.cup and rng.random() < augmentation.cup:
        colour = add_cup(colour, np.ascontiguousarray(crop.targets[..., 0]), vessels, rng)
    if rng.random() < augmentation.lesions:
        colour = add_lesions(colour, vessels, rng)
    if rng.random() < augmentation.choroid:
        colour = add_choroid(colour, vessels, rng)
    mixing = np.eye(3)
    if rng.random() < augmentation.colour:
        mixing = np.diag(np.exp(rng.normal(0, [0.4, 0.1, 0.4]))) + rng.normal(0, 0.1, (3, 3))
        mixing[1] = mixing[1] * [0.6, 1, 0.6]
        mixing[0] *= rng.random() > 0.15  # red is often saturated
        mixing *= np.exp(rng.normal(-0.05, 0.25))
    colour = _degraded(cv2.transform(colour, mixing), augmentation, rng)
    inside = (crop.features[..., PIXEL_SIZE] > 0.02).view(np.uint8)
    colour = np.atleast_3d(cv2.copyTo(colour, inside))
    pairs = [n for channel in range(3) for n in (channel % colour.shape[2], channel)]
    cv2.mixChannels([colour], [crop.features], pairs)


def _alter_picture(crop: Crop, augmentation: Augmentation, rng: Generator) -> None:
    """For standardised grey or colour: vary the brightness, contrast, chroma and saturation."""
    channels = crop.features.shape[2]
    picture = np.repeat(crop.features, 3 // channels, axis=2)
    if rng.random() < augmentation.colour:
        mixing = 1 / 3 + (np.eye(3) - 1 / 3) * rng.uniform(0.6, 1.4)
        mixing *= np.exp(rng.normal(0, 0.1, (3, 1)) + rng.normal(0, 0.2))
        light = rng.normal(0, 0.3) + rng.normal(0, 0.1, 3)
        picture = cv2.transform(picture, np.column_stack([mixing, light]))
    if augmentation.lighting and rng.random() < augmentation.lighting:
        picture = _badly_lit(picture, rng)
        if rng.random() < 0.3:  # the field's edge runs through the crop
            across = np.indices(picture.shape[:2]).T / len(picture) - 0.5
            angle = rng.uniform(0, 2 * np.pi)
            crop.weights[across @ (np.cos(angle), np.sin(angle)) > rng.uniform(0, 0.4)] = 0
    picture = _degraded(picture, augmentation, rng)
    crop.features[:] = picture[..., :channels] * (crop.weights[..., -1:] > 0)


def _badly_lit(picture: Floats, rng: Generator) -> Floats:
    """Weak contrast under uneven light, with channels that saturate or hold next to nothing."""
    gains = np.exp(rng.normal(-0.35, 0.35) + rng.normal(0, 0.3, 3)) * (
        rng.random(3) > (0.2, 0, 0.3)
    )
    cells = int(rng.integers(2, 5))
    light: Floats = rng.normal(0, 0.6, (cells, cells, 1)) + rng.normal(0, 0.35, (cells, cells, 3))
    light = cv2.resize(
        light + rng.normal(0, 0.6, 3), picture.shape[:2], interpolation=cv2.INTER_CUBIC
    )
    ceilings = np.where(rng.random(3) < (0.3, 0.1, 0.05), rng.uniform(0.3, 2.5, 3), np.inf)
    return np.minimum(picture * gains + light, ceilings).astype(np.float32)


def _degraded(colour: Floats, augmentation: Augmentation, rng: Generator) -> Floats:
    side = colour.shape[0]
    if rng.random() < augmentation.blur:
        softened: Floats = cv2.GaussianBlur(colour, (0, 0), rng.uniform(0.5, 1.6))
        # A negative share sharpens, as many cameras do.
        colour = colour + (softened - colour) * np.float32(rng.choice([1, 1, -0.7]))
    if rng.random() < augmentation.noise:
        grains = round(side / rng.uniform(1, 2.5))
        noise = rng.standard_normal((grains, grains, 3), np.float32)
        shades = (np.eye(3) * rng.random() + rng.random() * 0.6) * rng.uniform(0.03, 0.25)
        colour = colour + cv2.resize(cv2.transform(noise, shades), (side, side))
    return cv2.extractChannel(colour, 1)[..., None] if rng.random() < augmentation.grey else colour
