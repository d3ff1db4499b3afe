"""What measuring draws: the landmarks, the zones, and the edges of the vessels that count."""

import numpy as np

from vesselgui.anatomy.disc import ZONES, Disc
from vesselgui.gui.canvas.figures import Line
from vesselgui.gui.state.project_state import ProjectState
from vesselgui.imaging.geometry import Floats
from vesselgui.measure.trunks import Trunk

LEFT_OUT = "#101010"
CROSS = 0.012  # the reach of the fovea's cross, in picture widths


def figures_of(state: ProjectState) -> list[Line]:
    result, measured, lines = state.measuring.result, state.measuring.measured, []
    if not result:
        return []
    columns = result.analysis.shape[1]
    if result.disc:
        lines += _zones(result.disc, columns)
    if result.fovea is not None:
        lines += _cross(np.array(result.fovea), CROSS * columns)
    if not measured:
        return lines
    for trunk in measured.trunks:
        if trunk.rejected:
            lines.append(Line(trunk.course, LEFT_OUT, 2, shadow=False))
    stop = state.vessel_tour.stop
    for trunk in measured.used:
        if not (stop and trunk.distance_to(stop.trunk.middle) < trunk.width / 2):
            lines += _edges(trunk, "warning")
    if chosen := state.inspection.trunk:
        lines += _edges(chosen, "#ffffff")
    if (segment := state.inspection.segment) is not None:
        lines.append(Line(measured.vessels.lines.course(segment), dashed=True))
    if stop and stop.measured.disc:
        lines += _brackets(stop.trunk, stop.measured.disc)
    return lines


def _edges(trunk: Trunk, tint: str) -> list[Line]:
    """Broken wherever nothing was measured, as at a crossing."""
    if len(trunk.edges) < 2:
        return []
    steps = np.linalg.norm(np.diff(trunk.edges.mean(1), axis=0), axis=1)
    breaks = np.flatnonzero(steps > max(2.5 * np.median(steps), trunk.width / 2)) + 1
    runs = [run for run in np.split(trunk.edges, breaks) if len(run) > 1]
    return [Line(run[:, side], tint, shadow=False) for run in runs for side in (0, 1)]


def _brackets(trunk: Trunk, disc: Disc) -> list[Line]:
    """A line along each side, which leaves the vessel's own colour to be seen."""
    x, y = trunk.course[-1] - trunk.course[0]
    aside = np.array([y, -x]) / max(np.hypot(x, y), 1) * (trunk.width + disc.diameter / 40)
    return [Line(trunk.course + side * aside, "accent", 2) for side in (1, -1)]


def _cross(centre: Floats, reach: float) -> list[Line]:
    arms = np.array([(1, 0), (-1, 0), (0, 1), (0, -1)]) * reach
    return [Line(centre + np.array([0.35 * arm, arm]), width=1.5) for arm in arms]


def _zones(disc: Disc, columns: int) -> list[Line]:
    towards_middle = 0 if disc.x < columns / 2 else 180
    labels = {1.0: ""} | {outer: zone[-1].upper() for zone, (_, outer) in ZONES.items()}
    lines = [Line(disc.outline(), width=1.5)]
    for radius, label in labels.items():
        across = 2 * radius * disc.diameter
        ring = Disc(disc.x, disc.y, across, across, towards_middle)
        lines.append(Line(ring.outline(), dashed=True, label=label))
    return lines
