"""Decide what is held out, so that it stays held out from run to run."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from vesselgui.imaging.geometry import Mask, Shape
from vesselgui.learning.tuning.job import Item, Role

HELD_SHARE = 0.2
MOST_HELD = 8
GRID = 8


@dataclass(frozen=True)
class Candidate:
    item: Item
    fingerprint: str
    patient: str

    @property
    def own_keys(self) -> list[str]:
        return [f"pixels:{self.fingerprint}", f"file:{self.item.content_hash}"]

    @property
    def keys(self) -> set[str]:
        """Two candidates that share a key are the same eye or the same person."""
        patient = [f"patient:{hashlib.sha256(self.patient.encode()).hexdigest()}"] * bool(
            self.patient
        )
        return {*self.own_keys, *patient, *(f"file:{other}" for other in self.item.siblings)}

    def mark(self, role: Role) -> str:
        """What a model's `trained_on` says after it was tuned on this in that role."""
        return f"{self.fingerprint}/{role}"


def assign_roles(
    candidates: Sequence[Candidate], known: dict[str, Role], trained_on: Collection[str], seed: int
) -> tuple[list[Role | None], dict[str, Role]]:
    """Each candidate's role (None: it can neither train nor check), and the roles to remember."""
    groups = _groups(candidates)

    def past(candidate: Candidate, keys: Collection[str]) -> set[Role]:
        tuned: tuple[Role, ...] = ("train", "regions")
        roles = {role for role in tuned if candidate.mark(role) in trained_on}
        return roles | {known[key] for key in keys if key in known}

    def preference(group: list[Candidate]) -> tuple[bool, bool, bytes]:
        seen = any(candidate.fingerprint in trained_on for candidate in group)
        lot = hashlib.sha256(f"{seed}{min(c.fingerprint for c in group)}".encode()).digest()
        return seen, not any(candidate.item.approved for candidate in group), lot

    groups.sort(key=preference)
    pasts = [set().union(*(past(c, c.keys) for c in group)) for group in groups]
    fewest = 2 if len(groups) >= 5 else 1  # one odd image should not decide alone
    wanted = min(max(fewest, round(HELD_SHARE * len(groups))), MOST_HELD) - pasts.count({"held"})
    roles: dict[str, Role | None] = {}
    remembered = dict(known)
    for group, before in zip(groups, pasts, strict=True):
        if not before and len(groups) <= 2 and {"held"} not in pasts:
            before = {"regions"}
        elif not before:
            before, wanted = {"held"} if wanted > 0 else {"train"}, wanted - 1
        for candidate in group:
            own = past(candidate, candidate.own_keys)
            role: Role | None = min(before) if len(before) == 1 else None
            if len(before) > 1 and own in (set(), {"train"}, {"regions"}):
                # IDs that came later have joined images with different pasts.
                role = min(own) if own else (None if "held" in before else "train")
            roles[candidate.item.name] = role
            if role:
                sibling_keys = {f"file:{other}" for other in candidate.item.siblings}
                keys = (candidate.keys - sibling_keys) | set(candidate.own_keys)
                remembered = dict.fromkeys(keys, role) | remembered
    return [roles[candidate.item.name] for candidate in candidates], remembered


def _groups(candidates: Sequence[Candidate]) -> list[list[Candidate]]:
    groups: list[list[Candidate]] = []
    for candidate in candidates:
        keys = candidate.keys
        joins = [any(keys & member.keys for member in group) for group in groups]
        joined = [
            member for group, join in zip(groups, joins, strict=True) if join for member in group
        ]
        groups = [group for group, join in zip(groups, joins, strict=True) if not join]
        groups.append([*joined, candidate])
    return groups


def held_regions(shape: Shape) -> Mask:
    """A fifth of any photograph, in tiles a knight's move apart, so that every part is sampled."""
    rows, columns = (np.arange(side) * GRID // side for side in shape)
    tiles = (np.arange(GRID)[:, None] + 2 * np.arange(GRID)) % 5 == 0
    return tiles[rows][:, columns]
