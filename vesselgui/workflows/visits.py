"""Put an eye's visits in order, or say why that cannot be done."""

import re
from collections.abc import Collection
from datetime import datetime
from typing import Any

from vesselgui.errors import VesselError

NUMBER = re.compile(r"-?\d+(\.\d+)?")
LABEL = re.compile(r"([^\W\d_]*)[ _#.-]*(\d+)[ _-]*([^\W\d_]*)")
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
TIME = re.compile(r"[ t]+(\d\d?):(\d\d)(?::(\d\d))?$")
# Where the year, month and day stand.
DATE_FORMS = {"year first": (0, 1, 2), "day first": (2, 1, 0), "month first": (2, 0, 1)}


class VisitOrderError(VesselError):
    pass


def visit_ranks(visits: Collection[str], study: Collection[str] = ()) -> dict[str, int]:
    """Number one eye's visits from 0, the earliest. Two spellings of one visit get one number.

    A date such as 03/04/2024 can be read two ways. `study` holds the other eyes' visits, where one
    such as 25/04/2024 settles which.
    """
    texts = {visit: visit.strip().casefold() for visit in visits}
    if len(set(texts.values())) < 2:
        return dict.fromkeys(visits, 0)
    named = ", ".join(sorted(texts))
    keys = _as_numbers(texts) or _as_labels(texts)
    if not keys:
        readings = {form: _as_dates(texts.values(), form) for form in DATE_FORMS}
        possible = [form for form, dates in readings.items() if all(dates)]
        if not possible:
            raise VisitOrderError(
                f"The visits {named} have no clear order. Use numbers, labels such as V2, or dates "
                "such as 2024-03-25."
            )
        if len({tuple(readings[form]) for form in possible}) > 1:
            possible = _fitting(possible, {visit.strip().casefold() for visit in study})
        if len({tuple(readings[form]) for form in possible}) != 1:
            raise VisitOrderError(
                f"The dates {named} can be read in more than one way. Write them as 2024-03-25."
            )
        keys = dict(zip(texts, readings[possible[0]], strict=True))
    order = sorted(set(keys.values()))
    return {visit: order.index(key) for visit, key in keys.items()}


def _as_numbers(texts: dict[str, str]) -> dict[str, Any]:
    # Eight digits are a date, whose order may not be that of the number.
    if all(NUMBER.fullmatch(text) and not re.fullmatch(r"\d{8}", text) for text in texts.values()):
        return {visit: float(text) for visit, text in texts.items()}
    return {}


def _as_labels(texts: dict[str, str]) -> dict[str, Any]:
    """The same words around each number: week 2 and month 1 do not compare."""
    found = {visit: match for visit, text in texts.items() if (match := LABEL.fullmatch(text))}
    words = {(match[1], match[3].removesuffix("s")) for match in found.values()}
    if len(found) < len(texts) or len(words) > 1 or words == {("", "")}:
        return {}
    return {visit: int(match[2]) for visit, match in found.items()}


def _fitting(forms: list[str], study: set[str]) -> list[str]:
    """The forms that read every date of the study that any of them reads."""
    readable = {form: [date is not None for date in _as_dates(study, form)] for form in forms}
    is_date = [any(each) for each in zip(*readable.values(), strict=True)]
    return [form for form in forms if readable[form] == is_date]


def _as_dates(texts: Collection[str], form: str) -> list[datetime | None]:
    return [_as_date(text, form) for text in texts]


def _as_date(text: str, form: str) -> datetime | None:
    time = TIME.search(text)
    hour, minute, second = (int(part or 0) for part in time.groups()) if time else (0, 0, 0)
    text = TIME.sub("", text)
    if re.fullmatch(r"\d{8}", text):
        cuts = (4, 6) if form == "year first" else (2, 4)
        text = f"{text[: cuts[0]]} {text[cuts[0] : cuts[1]]} {text[cuts[1] :]}"
    parts = re.findall(r"\d+|[a-z]+", text)
    if len(parts) == 2 and len(parts[0]) == 4 and form == "year first":
        parts.append("1")  # a month, such as 2024-03
    if len(parts) != 3:
        return None
    year, month, day = (parts[place] for place in DATE_FORMS[form])
    try:
        number = int(month) if month.isdigit() else MONTHS.index(month[:3]) + 1
        full_year = int(year) if len(year) == 4 else datetime.strptime(year, "%y").year
        date = datetime(full_year, number, int(day), hour, minute, second)
    except ValueError:
        return None
    return date if 1900 < date.year < 2200 else None
