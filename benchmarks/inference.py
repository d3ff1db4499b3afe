"""From file to probability map and to artery/vein picture, against peers. Also `segment`."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median

import click
import torch

import vesselgui
import vesselgui.inference.model
from benchmarks.tables import print_head, print_row
from vesselgui.imaging.geometry import resized
from vesselgui.inference.model import Model
from vesselgui.inference.model_file import shipped_models
from vesselgui.inference.on_demand import kinds_model
from vesselgui.io.files import write_picture
from vesselgui.io.marks import marks_picture
from vesselgui.learning.datasets import read_dataset
from vesselgui.workflows.segment import Segmenter, segment

PHOTOGRAPHS = 11  # the first only warms up
Timer = Callable[[Path], float]


def seconds(work: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


@contextmanager
def peer_timer(script: Path | None) -> Iterator[Timer]:
    if not script:
        yield lambda path: float("nan")
        return
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, script], **pipes) as peer:

        def ask(path: Path) -> float:
            print(path, file=peer.stdin, flush=True)
            return float(peer.stdout.readline())

        yield ask


def photographs(data: Path, scratch: Path) -> dict[str, list[Path]]:
    sets = {
        name: [image.photograph for image in read_dataset(name, data / name, "train")][:PHOTOGRAPHS]
        for name in ("CHASE_DB1", "HRF", "FIVES")
    }
    for path in sets.pop("FIVES"):
        write_picture(scratch / path.name, resized(vesselgui.read_image(path), (1414, 1414)))
    return sets | {"2-megapixel PNG": sorted(scratch.glob("*.png"))}


def probability(model: Model, path: Path) -> float:
    return seconds(lambda: model.predict(vesselgui.read_image(path)))


def kinds_picture(path: Path) -> float:
    def draw() -> None:
        result = project.result(path.name)
        marks_picture(result.mask, result.kinds)

    with vesselgui.Project(path, read_only=True) as project:
        return seconds(draw)


def per_mask_written(model: Model, paths: list[Path]) -> float:
    segmenter = Segmenter(model.file, kinds_model(), model.threshold)
    with tempfile.TemporaryDirectory() as out:
        return seconds(segment, paths, Path(out), segmenter) / len(paths)


@click.command()
@click.argument("data", type=Path)
@click.option(
    "--peer",
    type=Path,
    help="A Python script that reads a photograph's path on each line, and prints the seconds "
    "that a peer took for its probability map.",
)
@click.option("--kinds-peer", type=Path, help="The same, for its artery/vein picture.")
@click.option("--float32", is_flag=True, help="Even where the processor has bfloat16.")
def main(data: Path, peer: Path | None, kinds_peer: Path | None, float32: bool) -> None:
    """DATA holds the folders CHASE_DB1, HRF and FIVES."""
    if float32:
        vesselgui.inference.model.fastest_precision = lambda device: torch.float32
    models = {name: vesselgui.load_model(name) for name in shipped_models()}
    default = models["default"]
    print(f"On the {default.device_name}, in {default.precision}")
    print_head(
        *("Seconds", "Default", "Peer", "Ratio", "MCPANet", "PCRTAM-Net"),
        *("Artery/vein picture", "Peer", "Ratio", "`segment`, each"),
    )
    with (
        tempfile.TemporaryDirectory() as scratch,
        peer_timer(peer) as theirs,
        peer_timer(kinds_peer) as their_kinds,
    ):
        timers = [theirs, *(partial(probability, model) for model in models.values()), their_kinds]
        timers.append(kinds_picture)
        for name, paths in photographs(data, Path(scratch)).items():
            # Taking turns, so that all see the same machine.
            times = [[timer(path) for timer in timers] for path in paths][1:]
            other, ours, *papers, other_kinds, kinds = map(median, zip(*times, strict=True))
            print_row(
                *(name, ours, other, f"{other / ours:.1f}", *papers),
                *(kinds, other_kinds, f"{other_kinds / kinds:.1f}"),
                per_mask_written(default, paths),
                form=".3f",
            )


if __name__ == "__main__":
    main()
