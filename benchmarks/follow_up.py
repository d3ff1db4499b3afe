"""Follow-up on RIDB, whose five photographs of each eye should show no change."""

import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import click
import cv2
import numpy as np

from benchmarks.tables import print_head, print_row
from vesselgui.measure.alignment import NotAlignedError, Visit, align
from vesselgui.measure.change import GROUPS, compare_visits
from vesselgui.project.project import Project
from vesselgui.workflows.follow_up import visit_of

NARROWING = 0.05
DIFFERENT_PAIRS = 200


def gradable_visits(folder: Path) -> list[Visit]:
    with Project(folder, read_only=True) as project:
        results = map(project.result, project.names)
        return [visit_of(result) for result in results if result.is_gradable]


def narrowed(visit: Visit) -> Visit:
    """Squeeze the photograph toward each vessel's centreline, and let go within two widths."""
    lines, shape = visit.vessels.lines, visit.field.shape
    point_of = np.zeros(len(lines.graph.points), int)
    point_of[lines.segments.pixels] = np.arange(len(lines.line))
    nearest = point_of[lines.graph.nearest(shape)]
    y, x = np.indices(shape)
    away = x + 1j * y - lines.line[nearest]
    widths = lines.segment_widths[lines.segments.of_point][nearest]
    squeeze = np.clip(2 - np.abs(away) / widths, 0, 1) * NARROWING / (1 - NARROWING)
    places = (x + 1j * y + away * squeeze).astype(np.complex64).view(np.float32).reshape(*shape, 2)
    return replace(visit, pixels=cv2.remap(visit.pixels, places, None, cv2.INTER_CUBIC))


def repeats(eyes: list[list[Visit]]) -> None:
    changes, simulated, times, covered = defaultdict(list), defaultdict(list), [], []
    pairs = [pair for visits in eyes for pair in combinations(visits, 2)]
    for before, after in pairs:
        began = time.process_time()
        with suppress(NotAlignedError):
            pair = compare_visits(replace(before), replace(after))  # with nothing cached
            times.append(time.process_time() - began)
            for group, change in pair.summaries.items():
                changes[group].append(change[:2])
            covered += list((np.abs(pair.changes) < pair.noises)[~np.isnan(pair.changes)])
    for visits in eyes:
        for before, after in zip(visits, visits[1:] + visits[:1], strict=True):
            with suppress(NotAlignedError):
                for group, change in compare_visits(before, narrowed(after)).summaries.items():
                    simulated[group].append(change[:2])
    print(f"{len(times)} of {len(pairs)} gradable pairs aligned.")
    print(f"A pair took {np.median(times):.2f} s of one core, and at most {max(times):.2f}.")
    print(f"{np.mean(covered):.1%} of single segments' changes lie within their noise.")
    print_head(
        *("", "Pairs", "Median absolute change", "Median noise", "Within the noise"),
        *("Narrowed by 5%: median change", "Narrower", "Beyond the noise"),
    )
    for group in GROUPS:
        (change, noise), (found, its_noise) = (
            np.transpose(changes[group]),
            np.transpose(simulated[group]),
        )
        same = np.median(np.abs(change)), np.median(noise), np.mean(np.abs(change) < noise)
        narrower = np.median(found), np.mean(found < 0), np.mean(found < -its_noise)
        print_row(group, len(change), *same, *narrower, form=".1%")


def different_eyes(eyes: list[list[Visit]]) -> None:
    pairs = [(a, b) for one, other in combinations(eyes, 2) for a in one for b in other]
    aligned = 0
    for place in np.random.default_rng(0).permutation(len(pairs))[:DIFFERENT_PAIRS]:
        with suppress(NotAlignedError):
            aligned += bool(align(*pairs[place]))
    print(f"\n{aligned} of {DIFFERENT_PAIRS} pairs of different eyes aligned.")


@click.command()
@click.argument("ridb", type=Path)
@click.option("--eyes", type=(int, int), default=(1, 20), help="The first and the last.")
def main(ridb: Path, eyes: tuple[int, int]) -> None:
    """RIDB holds the folders P1 to P20."""
    visits = [gradable_visits(ridb / f"P{eye}") for eye in range(eyes[0], eyes[1] + 1)]
    repeats(visits)
    different_eyes(visits)


if __name__ == "__main__":
    main()
