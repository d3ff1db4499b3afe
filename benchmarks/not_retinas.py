"""Pictures that are no retinas, of kinds that the verdict never learnt from."""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

import cv2
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.random import Generator

from vesselgui import VesselError, read_image
from vesselgui.imaging.geometry import RGB, resized
from vesselgui.io.folders import find_photographs
from vesselgui.io.photographs import fingerprint

RETINAS = {"retina.jpg", "microaneurysms.png"}
SMALLEST = 512  # smaller samples are enlarged, or their size alone would reject them


def samples(package: str, folder: str) -> Iterator[tuple[str, RGB]]:
    """DICOM's modality is left behind, so the pixels alone must tell."""
    seen = set()
    for path in find_photographs(Path(str(files(package) / folder))):
        with suppress(VesselError), warnings.catch_warnings(action="ignore"):
            pixels = read_image(path)
            if path.name not in RETINAS and (key := fingerprint(pixels)) not in seen:
                seen.add(key)
                zoom = max(1, SMALLEST / max(pixels.shape))
                yield (
                    path.name,
                    resized(pixels, (round(len(pixels) * zoom), round(pixels.shape[1] * zoom))),
                )


def screenshot(rng: Generator) -> RGB:
    """A report's page: text, a chart and a table."""
    figure = Figure((rng.uniform(7, 13), 8), facecolor=rng.choice(["white", "0.15", "#f4ead8"]))
    canvas, ink = FigureCanvasAgg(figure), rng.choice(["0.4", "tab:red", "tab:blue"])
    figure.add_subplot(2, 2, 1).plot(rng.normal(size=(80, rng.integers(1, 6))).cumsum(0))
    figure.add_subplot(2, 2, 2).bar(range(9), rng.random(9))
    for y in np.linspace(0.04, 0.42, rng.integers(6, 20)):
        figure.text(0.08, y, "".join(rng.choice(list("retinal vessels 0123"), 90)), color=ink)
    canvas.draw()
    return np.ascontiguousarray(np.asarray(canvas.buffer_rgba())[..., :3])


def oct_scan(rng: Generator) -> RGB:
    """A cross-section of the macula: speckled layers with a pit, and the shadows of vessels."""
    y, x = np.indices((496, rng.choice([512, 768, 1024])))
    x = x / x.max() - 0.5
    floor = 330 + rng.uniform(-60, 60) * x - rng.uniform(0, 200) * x**2
    depth = 1 - (floor - y) / (rng.uniform(90, 150) * (1 - 0.5 * np.exp(-((x / 0.08) ** 2))))
    layers = np.interp(
        depth, [-0.02, 0, 0.1, 0.2, 0.35, 0.45, 0.55, 0.7, 0.85, 0.9, 1, 1.1, 1.7],
        [15, 220, 170, 80, 140, 60, 130, 40, 210, 110, 240, 110, 15],
    )  # fmt: skip
    for place in rng.uniform(-0.5, 0.5, 6):
        layers[(abs(x - place) < 0.006) & (depth > 0.15)] *= 0.5
    grey = cv2.convertScaleAbs(cv2.GaussianBlur(layers * rng.gamma(4, 0.25, y.shape), (0, 0), 0.8))
    if rng.random() < 0.3:
        return cv2.applyColorMap(grey, cv2.COLORMAP_JET)[..., ::-1].copy()
    return cv2.merge([grey] * 3)


def not_retinas(data: Path, seed: int) -> dict[str, list[tuple[str, RGB]]]:
    rng = np.random.default_rng(seed)
    endoscopy = sorted(data.glob("Kvasir-SEG/images/*"))[seed::25]
    return {
        "scikit-image's samples": list(samples("skimage", "data")),
        "pydicom's samples": list(samples("pydicom", "data/test_files")),
        "Screenshots": [(f"screenshot {n}", screenshot(rng)) for n in range(12)],
        "Drawn OCT": [(f"OCT {n}", oct_scan(rng)) for n in range(12)],
        "Endoscopy (Kvasir-SEG)": [(path.name, read_image(path)) for path in endoscopy],
    }
