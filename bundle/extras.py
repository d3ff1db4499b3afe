"""What the bundle holds besides code: its icon, and the licences of what it carries."""

import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from PySide6.QtWidgets import QApplication

from vesselgui.gui.widgets.theme import apply_theme

LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
# Qt's wheels carry no licence text. Under Wine this is still the Debian system's folder.
COMMON_LICENCES = Path("/usr/share/common-licenses")


def write_icon(path: Path) -> Path:
    app = QApplication(["icon", "-platform", "offscreen"])
    apply_theme(app)
    app.windowIcon().pixmap(256).save(str(path))
    return path


def write_licences(folder: Path, sources: Iterable[str]) -> None:
    """For each library and system package that one of the files `sources` belongs to."""
    bundled = {Path(source) for source in sources if source}
    folder.mkdir()
    index = set()
    for library in metadata.distributions():
        files = {Path(str(file.locate())): file for file in library.files or ()}
        if bundled.isdisjoint(files) and library.name.lower() not in ("pyinstaller", "vesselgui"):
            continue
        terms = library.metadata["License-Expression"] or "see its folder"
        index.add(f"{library.name} {library.version}: {terms}\n")
        for path, file in files.items():
            if LICENCE_FILE.search(str(file)) and path.suffix not in (".py", ".pyc"):
                _copy(path, folder / library.name / "-".join(file.parts[1:])[-100:])
    (folder / "README.txt").write_text("".join(sorted(index, key=str.lower)), encoding="utf-8")
    for name in ("LGPL-3", "GPL-3", "Apache-2.0"):
        _copy(COMMON_LICENCES / name, folder / f"{name}.txt")
    if sys.platform == "win32":
        _copy(next(Path(sys.base_prefix).glob("LICENSE*")), folder / "Python.txt")
        return
    _copy(Path(sysconfig.get_path("stdlib"), "LICENSE.txt"), folder / "Python.txt")
    patterns = [f"*/{path.name}" for path in bundled if path.parts[1:2] in [("lib",), ("usr",)]]
    owners = subprocess.run(["dpkg-query", "--search", *patterns], capture_output=True, text=True)
    for package in {line.partition(":")[0] for line in owners.stdout.splitlines()}:
        if (notice := Path("/usr/share/doc", package, "copyright")).exists():
            _copy(notice, folder / "system" / f"{package}.txt")


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(exist_ok=True)
    shutil.copyfile(source, target)
