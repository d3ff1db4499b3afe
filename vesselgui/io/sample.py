"""The sample photograph: scikit-image's retina (Mikael Häggström, CC0)."""

import sys
from importlib.resources import files
from pathlib import Path

from vesselgui.io.files import write_atomically

SAMPLE = Path(str(files("skimage") / "data" / "retina.jpg"))


def write_sample(folder: Path) -> Path:
    path = folder / "retina.jpg"
    if not path.exists():
        write_atomically(path, SAMPLE.read_bytes())
    return path


if __name__ == "__main__":
    print(write_sample(Path(sys.argv[1])))
