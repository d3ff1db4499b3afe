"""The learnt part of the verdict: committees of tiny networks, stored as plain arrays."""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
import safetensors.numpy

from vesselgui.imaging.geometry import Floats
from vesselgui.quality.features import Features

WEIGHTS = "quality.safetensors"
HIDDEN = "much of the field hidden"
REASONS = "blurred", "hazy", "too dark", "too bright", "noisy or heavily compressed", HIDDEN
FURTHEST = 4  # standard deviations; a feature beyond them counts as no further

Arrays = dict[str, Floats]


class Scores(NamedTuple):
    damage: float  # 1 is half the vessel length lost, or the widths moved by 20%
    reason: str  # the likeliest cause of any damage
    foreign: float  # the logit that this is no retina
    novelty: float  # its distance from all retinas, sound or damaged; they average 1


def inputs(features: Features, committee: str) -> Floats:
    """Colour tells a retina from other things. It must not tell damage, as cameras differ."""
    sees_colour = committee != "damage"
    names = sorted(name for name in features if sees_colour or not name.startswith("colour"))
    return np.array([features[name] for name in names], np.float32)


def prefix_for(features: Features) -> str:
    return "vessels" if "vessel_length" in features else "pixels"


def score(features: Features, arrays: Arrays | None = None) -> Scores:
    arrays, prefix = arrays or _shipped(), prefix_for(features)
    damage, *reasons = _vote(arrays, f"{prefix}.damage", inputs(features, "damage"))
    (foreign,) = _vote(arrays, f"{prefix}.foreign", inputs(features, "foreign"))
    offsets = inputs(features, "novelty") - arrays[f"{prefix}.novelty.mean"]
    novelty = np.mean((offsets @ arrays[f"{prefix}.novelty.whitening"]) ** 2)
    return Scores(float(damage), REASONS[int(np.argmax(reasons))], float(foreign), float(novelty))


def _vote(arrays: Arrays, name: str, values: Floats) -> Floats:
    """Each array of weights has the committee's members on its first axis."""
    values = ((values - arrays[f"{name}.mean"]) / arrays[f"{name}.spread"]).clip(
        -FURTHEST, FURTHEST
    )
    hidden = np.maximum(values[None] @ arrays[f"{name}.w1"] + arrays[f"{name}.b1"], 0)
    return (hidden @ arrays[f"{name}.w2"] + arrays[f"{name}.b2"]).mean((0, 1))


@cache
def _shipped() -> Arrays:
    return safetensors.numpy.load((files("vesselgui.resources") / WEIGHTS).read_bytes())
