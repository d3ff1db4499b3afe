"""Name output files, and keep them clear of files that are not ours."""

from collections import Counter
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from vesselgui.errors import UsageError
from vesselgui.io.files import write_atomically
from vesselgui.io.folders import OUTPUT_MARKER, without_suffix

MARKS_FOLDER = "artery-vein"


def output_names(names: Collection[str]) -> dict[str, str]:
    """`a.jpg` → `a.png`. Photographs whose stems clash keep their suffix: `a.jpg.png`."""

    def stem(name: str) -> str:
        return name if PurePosixPath(name).suffix[1:].isdigit() else without_suffix(name)

    # Windows and macOS ignore case, so names that differ only in case clash too.
    claims = Counter(c.casefold() for name in names for c in {stem(name), name})
    seen: Counter[str] = Counter()
    outputs = {}
    for name in names:
        base = stem(name) if claims[stem(name).casefold()] == 1 else name
        seen[base.casefold()] += 1
        count = seen[base.casefold()]
        outputs[name] = f"{base}.png" if count == 1 else f"{base} ({count}).png"
    return outputs


def claim_folder(folder: Path, command: str) -> None:
    """Mark a folder as filled by `command`, so that its pictures are never read as photographs."""
    marker = folder / OUTPUT_MARKER
    # Listed before the marker is looked for, as another shard may be claiming it right now.
    occupied = any(not path.name.startswith(".") for path in folder.glob("*"))
    if marker.exists():
        if (owner := marker.read_text(encoding="utf-8")) != command:
            raise UsageError(
                f"{folder} holds the results of {owner}. Choose another output folder."
            )
    elif occupied:
        raise UsageError(
            f"{folder} already holds files that VesselGUI did not write, and they could be "
            "overwritten. Choose another output folder."
        )
    else:
        write_atomically(marker, command.encode())


def is_ours(folder: Path) -> bool:
    return (folder / OUTPUT_MARKER).exists()


def masks_folder(folder: Path) -> Path:
    """Accept the folder that `export` or `segment` was given, as well as the masks' own."""
    return folder / "masks" if is_ours(folder / "masks") else folder
