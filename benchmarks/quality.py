"""How well the verdict tells which pictures can be measured, and what it costs."""

import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import click
import numpy as np

from benchmarks.not_retinas import not_retinas
from benchmarks.tables import print_head, print_row
from benchmarks.unseen_faults import UNSEEN
from training.quality.damage import FAULTS, damaged
from vesselgui import Project, VesselError, measure_image, read_image
from vesselgui.imaging.field_of_view import find_field_of_view
from vesselgui.imaging.geometry import RGB, halved
from vesselgui.io.files import write_picture
from vesselgui.learning.datasets import read_dataset
from vesselgui.metrics.agreement import repeatability
from vesselgui.quality.disc_check import disc_doubt
from vesselgui.quality.picture import inspect_picture
from vesselgui.quality.verdict import judge
from vesselgui.quality.visible import visible_field
from vesselgui.workflows.measured_image import row_of

SETS = "CHASE_DB1", "HRF", "DRIVE", "STARE", "Fundus-AVSeg"
QUALITIES = "good", "usable", "reject"
EQUIVALENTS = "crae_px", "crve_px"
Row = dict[str, Any]


def photographs(data: Path, is_test: bool) -> Iterator[tuple[str, Path]]:
    for name in SETS:
        if is_test:
            yield from ((name, each.photograph) for each in read_dataset(name, data / name, "test"))
        elif name != "STARE":  # it has no training part
            images = read_dataset(name, data / name, "train")
            yield from ((name, each.photograph) for each in images[:: len(images) // 10])


def row_for(pixels: RGB, measure: bool = True) -> Row:
    """The product's row for this picture, with numbers even if it is rejected."""
    with tempfile.TemporaryDirectory() as folder, suppress(VesselError):
        write_picture(Path(folder, "a.bmp"), pixels)
        with Project(folder, read_only=True) as project:
            if measure:
                return measure_image(project, "a.bmp", include_ungradable=True)
            verdict = project.result("a.bmp").quality
            return {"quality": verdict.quality, "quality_reason": verdict.reason}
    return {"quality": "reject", "quality_reason": "refused"}


def print_verdicts(title: str, groups: dict[str, list[Row]]) -> None:
    print_head(title, "Pictures", *QUALITIES)
    for name, rows in groups.items():
        counts = Counter(row["quality"] for row in rows)
        print_row(
            name,
            len(rows),
            *(f"{counts[q]} ({counts[q] / max(len(rows), 1):.1%})" for q in QUALITIES),
        )


def sound(data: Path, is_test: bool) -> None:
    groups, doubted = defaultdict(list), 0
    for name, path in photographs(data, is_test):
        with Project(path, read_only=True) as project:
            result = project.result(path.name)
            groups[name].append({"quality": result.quality.quality})
            doubted += bool(result.disc_doubt)
            if result.quality.reason or result.disc_doubt:
                print(path.name, result.quality.quality, result.quality.reason, result.disc_doubt)
    print_verdicts("Photographs", groups | {"All": [r for rows in groups.values() for r in rows]})
    print(f"\n{doubted} discs are doubted.")


def foreign(data: Path, is_test: bool) -> None:
    groups = defaultdict(list)
    for kind, pictures in not_retinas(data, seed=0 if is_test else 1).items():
        for name, pixels in pictures:
            groups[kind].append(row := row_for(pixels, measure=False))
            if row["quality"] != "reject":
                print(name, row)
    print_verdicts("Not retinas", groups)
    print(Counter(row["quality_reason"] for rows in groups.values() for row in rows))


def moved(before: Row, after: Row) -> tuple[float, float]:
    """The share of vessel length lost, and the largest change in an equivalent that both have."""
    loss = 1 - np.nan_to_num(after.get("total_length_px", 0)) / before["total_length_px"]
    for prefix in "", "temporal_":
        ratios = [
            after.get(prefix + c, np.nan) / before.get(prefix + c, np.nan) for c in EQUIVALENTS
        ]
        if np.isfinite(ratios).any():
            return loss, float(np.nanmax(np.abs(np.subtract(ratios, 1))))
    return loss, 0


def damage(data: Path, is_test: bool) -> None:
    groups: dict[str, list[Row]] = defaultdict(list)
    rng, learnt = np.random.default_rng(0), list(FAULTS)
    for number, (_, path) in enumerate(photographs(data, is_test)):
        pixels = read_image(path)
        pixels = halved(pixels) if len(pixels) > 1500 else pixels
        field, before = find_field_of_view(pixels), row_for(pixels)
        unseen = [UNSEEN[(3 * number + n) % len(UNSEEN)] for n in range(3)]
        for fault in learnt[number % len(learnt)], *unseen:
            after = row_for(damaged(pixels, field, [(fault, rng.uniform(0.1, 1))], rng))
            loss, change = moved(before, after)
            origin = "learnt kinds" if fault in FAULTS else "other kinds"
            if loss >= 0.5 or change >= 0.2:
                groups[f"50% lost or 20% moved, {origin}"].append(after)
            if loss >= 0.3 or change >= 0.1:
                groups[f"30% lost or 10% moved, {origin}"].append(after)
            else:
                groups[f"Less, {origin}"].append(after)
            print(f"{path.name} {fault.__name__} {loss:.2f} {change:.2f} {after['quality']}")
    print_verdicts("Damaged copies", dict(sorted(groups.items())))


def repeats(data: Path, is_test: bool) -> None:
    eyes = []
    for eye in range(1, 21 if is_test else 11):
        with Project(data / "RIDB" / f"P{eye}", read_only=True) as project:
            eyes.append([measure_image(project, n, include_ungradable=True) for n in project.names])
    columns = "temporal_crae_px", "temporal_crve_px", "temporal_avr", "vessel_density"
    print_head("RIDB: ICC, variation within an eye", "Photographs", *columns)
    for title, worst in ("All", 3), ("Without the rejected", 2), ("Only the good", 1):
        kept = np.array([[row["quality"] in QUALITIES[:worst] for row in eye] for eye in eyes])
        cells = []
        for column in columns:
            table = np.array([[row.get(column, np.nan) for row in eye] for eye in eyes], float)
            icc, deviation = repeatability(np.where(kept, table, np.nan))
            cells.append(f"{icc:.2f}, {deviation / np.nanmean(table):.1%}")
        print_row(title, kept.sum(), *cells)


def seconds(work: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    start, answer = time.process_time(), work(*arguments)
    return time.process_time() - start, answer


def cost(data: Path, is_test: bool) -> None:
    times = defaultdict(list)
    for name, path in list(photographs(data, is_test))[::2]:
        with Project(path, read_only=True) as project:
            reading, result = seconds(project.result, path.name)
            segmenting = reading + seconds(getattr, result, "mask")[0]
            whole = segmenting + seconds(row_of, result)[0]
            pixels, prediction = result.analysis.pixels, result.base.prediction
            kind, picture = seconds(inspect_picture, pixels)
            kind -= seconds(find_field_of_view, pixels)[0]
            verdict = seconds(judge, picture, prediction)[0]
            rest = seconds(visible_field, picture)[0]
            rest += (
                seconds(disc_doubt, result.disc, result.fovea, prediction)[0] if result.disc else 0
            )
            times[name].append(
                (kind, verdict, rest, segmenting - kind, whole - kind - verdict - rest)
            )
    print_head(
        "Median ms", "Kind", "Verdict", "Field and disc", "Added to segment", "Added to measure"
    )
    for name, rows in times.items():
        kind, verdict, rest, segmenting, whole = 1000 * np.median(rows, 0)
        added = (kind + verdict) / segmenting, (kind + verdict + rest) / whole
        print_row(name, kind, verdict, rest, *(f"{share:.1%}" for share in added), form=".1f")


PARTS = {part.__name__: part for part in (sound, foreign, damage, repeats, cost)}


@click.command()
@click.argument("data", type=Path)
@click.option("--part", "parts", type=click.Choice(list(PARTS)), multiple=True, default=list(PARTS))
@click.option("--design", is_flag=True, help="Use training photographs and RIDB's eyes 1–10.")
def main(data: Path, parts: list[str], design: bool) -> None:
    """DATA holds CHASE_DB1, HRF, DRIVE, STARE, Fundus-AVSeg, RIDB and Kvasir-SEG."""
    for part in parts:
        PARTS[part](data, not design)


if __name__ == "__main__":
    main()
