"""Damage a project file as disks and sync clients do, and see what becomes of its work."""

import shutil
from collections import Counter
from pathlib import Path

import numpy as np

from tests.pictures import block, save, start_of
from vesselgui import Project, VesselError
from vesselgui.annotation.edits import Correction
from vesselgui.imaging.marks import MarkChange
from vesselgui.project.storage.recovery import recover

FILE = "annotations.vesselgui"
SIDE = 96


def make_project(folder, images=8):
    """Every image is worked on, so that its mask needs no network and a bare one is wrong."""
    rng = np.random.default_rng(0)
    for number in range(images):
        save(folder / f"{number}.png", rng.integers(0, 255, (SIDE, SIDE, 3), np.uint8))
    with Project(folder) as project:
        project.configure(reader="R", blind=True)
        for number, name in enumerate(project.names):
            annotation = project.annotation(name, predict=False)
            annotation.set_default_base(start_of(rng.integers(2, 255, (SIDE, SIDE))), 0.6)
            for x, y in rng.integers(0, SIDE - 8, (120 if number == 0 else 10, 2)).tolist():
                annotation.apply(block(x, y, x + 8, y + 8, Correction(1 + x % 2)))
            annotation.mark(MarkChange(np.arange(50 + number), np.ones(50 + number, np.uint8)))
            project.describe(name, patient=f"patient {number}")
            if number % 3 == 1:
                annotation.undo()
            if number % 2:
                project.sign(name)
            project.store.flush()
    return folder / FILE


def damaged(content, rng):
    content, at = bytearray(content), int(rng.integers(len(content)))
    match rng.choice(["bits", "header", "sectors", "noise", "cut", "misplaced"]):
        case "bits":
            for place in rng.integers(len(content), size=rng.integers(1, 9)):
                content[place] ^= 1 << rng.integers(8)
        case "header":  # of the file or of a page, where SQLite's own structure lies
            page = 4096 * rng.integers(len(content) // 4096) * rng.integers(2)
            content[page + rng.integers(128)] ^= 1 << rng.integers(8)
        case "sectors":
            part = slice(at - at % 512, at - at % 512 + 512 * rng.integers(1, 41))
            content[part] = bytes(len(content[part]))
        case "noise":
            part = slice(at, at + rng.integers(1, 600))
            content[part] = rng.bytes(len(content[part]))
        case "cut":
            del content[at * (rng.random() > 0.05) :]
        case "misplaced":
            source, target = 4096 * rng.integers(len(content) // 4096, size=2)
            content[target : target + 4096] = content[source : source + 4096]
    return bytes(content)


def work_on(project, name):
    """None if the project shows no work on it, and so would give a model's mask."""
    record = project.record(name)
    if not record.pinned:
        return None
    result = project.result(name)
    return result.mask.tobytes(), result.marks.tobytes(), record.state, record.patient


def work_in(folder, file=None):
    """Each image's work, or "refused"."""
    try:
        with Project(folder, file, read_only=True) as project:
            work = dict.fromkeys(project.names, "refused")
            for name in project.names:
                try:
                    work[name] = work_on(project, name)
                except VesselError:
                    continue
            return work
    except VesselError:
        return {path.name: "refused" for path in folder.glob("*.png")}


def try_damages(folder, seeds):
    """Count what happens to the images. Any other exception than VesselError is let through."""
    file, counts = folder / FILE, Counter()
    content, truth = file.read_bytes(), work_in(folder)
    for seed in seeds:
        file.write_bytes(damaged(content, np.random.default_rng(seed)))
        work = work_in(folder)
        counts["files refused in part or whole"] += "refused" in work.values()
        for name, found in work.items():
            outcome = (
                "refused" if found == "refused" else "right" if found == truth[name] else "wrong"
            )
            counts[f"opened: {outcome}"] += 1
        try:
            recovery = recover(file)
        except VesselError:
            counts["recovered: lost, and said so"] += len(truth)
            continue
        for name, found in work_in(folder, recovery.path).items():
            is_told = name in recovery.partial or (found is None and recovery.losses)
            outcome = (
                "right" if found == truth[name] else "lost, and said so" if is_told else "wrong"
            )
            counts[f"recovered: {outcome}"] += 1
        recovery.path.unlink()
    return counts


def copy_of_format(number, folder):
    return shutil.copytree(Path(__file__).parent / f"format-{number}", folder)
