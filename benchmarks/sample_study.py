"""Make a study to try the window on, from altered copies of the CC0 sample photograph.

python -m benchmarks.sample_study FOLDER [--patients 15]
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
import skimage.data

from vesselgui.imaging.geometry import RGB

SIDE = 1000


def patient_eye(rng: np.random.Generator) -> RGB:
    """The sample, bent and tinted so that its vessels and measurements are its own."""
    sample = cv2.resize(skimage.data.retina(), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    places = np.indices((SIDE, SIDE), np.float32)[::-1].transpose(1, 2, 0)
    for knots, reach in ((4, 16), (28, rng.uniform(0, 2.5))):
        bends = rng.normal(0, reach, (knots, knots, 2)).astype(np.float32)
        places = places + cv2.resize(bends, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
    bent = cv2.remap(sample, places, None, cv2.INTER_CUBIC)
    return (bent * rng.uniform(0.85, 1.08, 3)).clip(0, 255).astype(np.uint8)


def photographed(eye: RGB, rng: np.random.Generator) -> RGB:
    """One visit's picture. A few are spoilt."""
    turn = cv2.getRotationMatrix2D((SIDE / 2, SIDE / 2), rng.normal(0, 3), rng.uniform(1.08, 1.11))
    turn[0, 2] += rng.uniform(10, 30)
    blur = rng.choice([0.4, 1.0, 2.5, 9.0], p=[0.6, 0.25, 0.1, 0.05])
    picture = cv2.GaussianBlur(cv2.warpAffine(eye, turn, (SIDE, SIDE)), (0, 0), blur)
    field = cv2.circle(np.zeros((SIDE, SIDE), np.uint8), (SIDE // 2, SIDE // 2), 480, 1, cv2.FILLED)
    lit = picture * rng.uniform(0.8, 1.05) + rng.normal(0, 1, picture.shape)
    return (lit * field[..., None]).clip(0, 255).astype(np.uint8)


def write_study(folder: Path, patients: int) -> None:
    rng = np.random.default_rng(0)
    for patient in range(1, patients + 1):
        site = folder / ("north" if patient % 2 else "south")
        site.mkdir(parents=True, exist_ok=True)
        for side in "LR":
            eye = patient_eye(rng)
            for visit in (1, 2):
                picture = photographed(eye, rng)[:, :: 1 if side == "L" else -1, ::-1]
                cv2.imwrite(str(site / f"P{patient:02}_{side}_{visit}.jpg"), picture)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--patients", type=int, default=15, help="each has four photographs")
    arguments = parser.parse_args()
    write_study(arguments.folder, arguments.patients)
