"""Patient, eye, visit and scale, from a spreadsheet or from the file names."""

import re
from collections import defaultdict
from pathlib import Path, PurePosixPath
from typing import Any

from vesselgui.errors import UsageError, VesselError
from vesselgui.io.folders import without_suffix
from vesselgui.io.patient_table import plain, read_patient_table
from vesselgui.measure.scale import PIXEL_SIZES
from vesselgui.project.project import Project
from vesselgui.workflows import Outcome

EYES = dict.fromkeys(["l", "left", "os", "le"], "L") | dict.fromkeys(
    ["r", "right", "od", "re"], "R"
)
PLACEHOLDERS = {
    "patient": ".+?",
    "visit": ".+?",
    "eye": "|".join(sorted(EYES, key=len, reverse=True)),
}
Details = dict[str, Any]


def details_from_table(project: Project, table: Path) -> Outcome:
    """Rows with a problem are listed and change nothing. Empty cells leave a detail as it is."""
    by_name: dict[str, set[str]] = defaultdict(set)
    for name in project.names:
        path = PurePosixPath(name)
        for spelling in (path.name, without_suffix(path.name), name, without_suffix(name)):
            by_name[plain(spelling)].add(name)
    rows_read, unused = read_patient_table(table)
    outcome = Outcome()
    if unused:
        outcome.remarks.append(f"These columns of {table.name} were not used: {', '.join(unused)}.")
    found: dict[str, dict[int, Details]] = defaultdict(dict)
    for line, cells in rows_read:
        try:
            image = cells.pop("image", "")
            parts = plain(image).replace("\\", "/").split("/")
            tails = ("/".join(parts[start:]) for start in range(len(parts)))
            matches = next((by_name[tail] for tail in tails if tail in by_name), set())
            exact = [name for name in matches if name == image]
            if len(exact or matches) != 1:
                raise VesselError(f"{image!r} names {len(matches) or 'no'} photographs.")
            found[min(exact or matches)][line] = {
                key: _parse(key, text) for key, text in cells.items()
            }
        except VesselError as error:
            outcome.problems.append(f"{table.name}, line {line}: {error}")
    for name, rows in found.items():
        first, *others = rows.values()
        if any(other != first for other in others):
            lines = " and ".join(map(str, rows))
            outcome.problems.append(f"{table.name}, lines {lines}: they disagree about {name}.")
        else:
            project.describe(name, **first)
            outcome.done += 1
    return outcome


def details_from_names(project: Project, pattern: str) -> Outcome:
    """`pattern` is a name without its suffix: `{patient}_{eye}` or `{patient}/*_{visit}`."""
    fields = re.findall(r"\{(.*?)\}", pattern)
    if not fields or len(set(fields)) < len(fields) or not set(fields) <= PLACEHOLDERS.keys():
        raise UsageError("A pattern uses {patient}, {eye} or {visit}, and * for a part to skip.")
    expression = ""
    for part in re.split(r"(\{.*?\}|\*+)", pattern):
        if part.startswith("{") and part[1:-1] in fields:
            expression += f"(?P<{part[1:-1]}>{PLACEHOLDERS[part[1:-1]]})"
        else:
            expression += ".*" if part.startswith("*") else re.escape(part)
    outcome = Outcome()
    for name in project.names:
        tail = "/".join(without_suffix(name).split("/")[-1 - pattern.count("/") :])
        if match := re.fullmatch(expression, tail, re.IGNORECASE):
            project.describe(
                name, **{key: _parse(key, text) for key, text in match.groupdict().items()}
            )
            outcome.done += 1
        else:
            outcome.problems.append(f"{name} does not fit the pattern {pattern}.")
    return outcome


def _parse(key: str, text: str) -> Any:
    if key == "eye":
        if text.casefold() not in EYES:
            raise VesselError(f"the eye {text!r} is none of L, R, left, right, OS and OD.")
        return EYES[text.casefold()]
    if key == "micrometres_per_pixel":
        # No pixel spans a thousand micrometres, so a comma here is a decimal comma.
        number = text.replace(",", ".")
        if (
            not re.fullmatch(r"\+?\d*\.?\d+([eE][-+]?\d+)?", number)
            or not PIXEL_SIZES[0] <= float(number) <= PIXEL_SIZES[1]
        ):
            raise VesselError(
                f"the scale {text!r} is not a number of micrometres per pixel (0.1 to 200)."
            )
        return float(number)
    if key == "patient" and re.fullmatch(r"\d[.,]\d+E\+\d+", text):
        raise VesselError(
            f"Excel has rounded the patient ID to {text}. Format that column as text."
        )
    return text
