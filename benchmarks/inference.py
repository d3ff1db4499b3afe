"""From file to probability map against LWNet, and `segment` against the API in a loop."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import click
import cv2

import vesselgui
from benchmarks.tables import print_head, print_row
from vesselgui.inference.model_file import shipped_models
from vesselgui.inference.on_demand import kinds_model
from vesselgui.learning.datasets import read_dataset
from vesselgui.workflows.segment import Segmenter, segment


def seconds(work: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def peer_seconds(peer: "subprocess.Popen[str]", path: Path) -> float:
    assert peer.stdin and peer.stdout
    print(path, file=peer.stdin, flush=True)
    return float(peer.stdout.readline())


@click.command()
@click.argument("data", type=Path)
@click.option(
    "--peer",
    type=Path,
    help="A Python script that reads a photograph's path on each line, and prints the seconds "
    "that a peer took for it.",
)
def main(data: Path, peer: Path | None) -> None:
    """DATA holds the folders CHASE_DB1 and HRF."""
    models = {name: vesselgui.load_model(name) for name in shipped_models()}
    model = models["default"]
    if model.precision.itemsize < 4:
        models["default, float32"] = vesselgui.load_model(float32=True)
    print(f"On the {model.device_name}, in {model.precision}")
    print_head("Seconds", "Model", "VesselGUI", "Peer", "Ratio", "`segment`", "API in a loop")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    other = subprocess.Popen([sys.executable, peer], **pipes) if peer else None

    def in_a_loop(paths: list[Path], out: Path) -> None:
        for path in paths:
            mask = model.predict(vesselgui.read_image(path)) >= model.threshold
            cv2.imwrite(out / f"{path.stem}.png", mask.view("uint8") * 255)

    for name in ("CHASE_DB1", "HRF"):
        paths = [image.photograph for image in read_dataset(name, data / name, "all")]
        times: dict[str, list[float]] = {key: [] for key in (*models, "peer")}
        # Taking turns, so that all see the same machine. The first photograph warms up.
        for path in paths[:11]:
            times["peer"].append(peer_seconds(other, path) if other else 0)
            for key, each in models.items():
                times[key].append(
                    seconds(lambda m, p: m.predict(vesselgui.read_image(p)), each, path)
                )
        theirs = median(times.pop("peer")[1:])
        with tempfile.TemporaryDirectory() as out:
            loop = seconds(in_a_loop, paths, Path(out))
            batch = seconds(
                segment, paths, Path(out), Segmenter(model.file, kinds_model(), model.threshold)
            )
        for key, taken in times.items():
            ours = median(taken[1:])
            against = [theirs, f"{theirs / ours:.1f}"] if other else ["", ""]
            each = [batch / len(paths), loop / len(paths)] if key == "default" else ["", ""]
            print_row(name, key, ours, *against, *each)
    if other:
        other.communicate()


if __name__ == "__main__":
    main()
