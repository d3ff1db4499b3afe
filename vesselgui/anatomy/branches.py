"""A vessel with all that branches from it, for changing their kind together."""

from vesselgui.anatomy.disc import Disc
from vesselgui.anatomy.following import NEAR_DISC, Follower
from vesselgui.anatomy.vessels import Vessels
from vesselgui.imaging.geometry import Levels

WIDEST_BRANCH = 1.3  # of the width of the vessel that it leaves
MOST_INWARD = 0.15  # disc diameters


def with_branches(vessels: Vessels, segment: int, kinds: Levels, disc: Disc | None) -> list[int]:
    """The given segment comes first. `kinds` has each segment's mark, as it is shown.

    By its shape alone a vessel is followed only as far as that is unambiguous. Where the kinds are
    known they keep its neighbours apart, so all that lies downstream can be taken too.
    """
    lines, junctions, kind_of = vessels.lines, vessels.junctions, kinds.tolist()
    allowed = (kinds == 0) | (kinds == kinds[segment])
    found = dict.fromkeys([segment, *Follower(lines, junctions, disc).follow(segment, allowed)])
    if not (disc and kind_of[segment]):
        return list(found)
    distances = disc.distances(lines.points[lines.segments.ends.ravel()]).tolist()
    waiting = list(found)
    while waiting:
        parent = waiting.pop()
        arm = max(2 * parent, 2 * parent + 1, key=distances.__getitem__)
        if distances[arm] < NEAR_DISC:
            continue
        arms = [junctions.opposite[arm]] if arm in junctions.opposite else junctions.beside(arm)
        for branch in (other // 2 for other in arms if _leads_outward(other, distances, arm)):
            is_thinner = junctions.widths[branch] <= WIDEST_BRANCH * junctions.widths[parent] + 1
            if branch not in found and kind_of[branch] == kind_of[segment] and is_thinner:
                found[branch] = None
                waiting.append(branch)
    return list(found)


def _leads_outward(arm: int, distances: list[float], junction_arm: int) -> bool:
    """A side branch may curve a little toward the disc. One that runs far inward is a trunk."""
    return distances[arm ^ 1] > distances[junction_arm] - MOST_INWARD
