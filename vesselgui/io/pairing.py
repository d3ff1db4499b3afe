"""Pair photographs with masks by their names."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from vesselgui.io.folders import LABEL_ENDING, SPLIT_ENDING, find_masks, stem

SECOND_OBSERVER = re.compile(r"[-_. ](2ndho|manual2|vk)$", re.IGNORECASE)


@dataclass
class Pairing:
    pairs: dict[Path, Path] = field(default_factory=dict)  # photograph → mask
    unpaired_photographs: list[Path] = field(default_factory=list)
    unpaired_masks: list[Path] = field(default_factory=list)
    ambiguous: dict[Path, list[Path]] = field(default_factory=dict)

    def problems(self) -> list[str]:
        return [
            *(f"{path.name} has no mask." for path in self.unpaired_photographs),
            *(f"{path.name} has no photograph." for path in self.unpaired_masks),
            *(
                f"{path.name} cannot be paired, as these names match one another: "
                + ", ".join(f"{other.parent.name}/{other.name}" for other in [path, *others])
                + "."
                for path, others in self.ambiguous.items()
            ),
        ]


def pair_masks(photographs: list[Path], root: Path, mask_root: Path) -> Pairing:
    """Match whole names, first within mirrored sub-folders and then across them."""
    masks = dict.fromkeys(find_masks(mask_root))
    for path in photographs:
        masks.pop(path, None)
    left = dict.fromkeys(photographs)
    pairing = Pairing()
    for mirrored in (True, False):
        for photograph_name, mask_name in _SPELLINGS:
            mask_groups = _grouped(masks, mask_name, mask_root if mirrored else None)
            for key, rivals in _grouped(left, photograph_name, root if mirrored else None).items():
                matches = mask_groups.get(key, [])
                firsts = [m for m in matches if not SECOND_OBSERVER.search(stem(m))] or matches
                if not matches:
                    continue
                for path in rivals:
                    del left[path]
                    if len(rivals) == len(firsts) == 1:
                        pairing.pairs[path] = firsts[0]
                    else:
                        pairing.ambiguous[path] = [p for p in rivals + firsts if p != path]
                for mask in matches:
                    del masks[mask]
    pairing.pairs = {path: pairing.pairs[path] for path in photographs if path in pairing.pairs}
    pairing.unpaired_photographs, pairing.unpaired_masks = list(left), list(masks)
    return pairing


_SPELLINGS: list[tuple[Callable[[Path], str], Callable[[Path], str]]] = [
    (lambda photograph: photograph.name, lambda mask: stem(mask)),
    (lambda photograph: stem(photograph), lambda mask: stem(mask)),
    (
        lambda photograph: SPLIT_ENDING.sub("", stem(photograph)),
        lambda mask: SPLIT_ENDING.sub("", LABEL_ENDING.sub("", stem(mask))),
    ),
]


def _grouped(
    paths: Iterable[Path], name: Callable[[Path], str], root: Path | None
) -> dict[tuple[Path | None, str], list[Path]]:
    groups = defaultdict(list)
    for path in paths:
        groups[path.parent.relative_to(root) if root else None, name(path).casefold()].append(path)
    return groups
