"""Damage project files at random: python -m benchmarks.damage [COUNT]"""

import sys
import tempfile
from pathlib import Path

from tests.damage import copy_of_format, make_project, try_damages


def main(count: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folders = {number: Path(scratch) / str(number) for number in (3, 2, 1)}
        make_project(folders[3])
        for number in (2, 1):
            copy_of_format(number, folders[number])
        for number, folder in folders.items():
            print(f"Format {number}, {count} damages, counted by image:")
            for outcome, images in sorted(try_damages(folder, range(count)).items()):
                print(f"  {outcome}: {images}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
