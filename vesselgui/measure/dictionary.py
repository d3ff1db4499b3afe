"""The data dictionary: the meaning and unit of every column of the measurements' table."""

from vesselgui.measure.columns import IMAGE_COLUMNS, Column

# The columns that say which image a row is of, and how its numbers came about.
FACTS = {
    "image": ("The photograph's path within the folder", ""),
    "status": ("ok, ungradable, excluded or failed", ""),
    "notes": ("Why any value is missing or in doubt", ""),
    "state": ("Review state: new, edited, flagged, approved, excluded, or external mask", ""),
    "reader": ("Who gave the image that state", ""),
    "time": ("When that was", "ISO 8601"),
    "patient": ("The patient's code", ""),
    "eye": ("L or R", ""),
    "eye_source": ("Whether the eye's side was given or estimated", ""),
    "visit": ("The visit's number, label or date", ""),
    "quality": ("good, usable or reject", ""),
    "quality_reason": ("Why the photograph is less than good", ""),
    "picture_kind": ("What the picture is: colour, grey, angiogram and so on", ""),
    "visible_share": ("Share of the field of view that nothing hides", "share"),
    "starting_point": ("What the mask began as: a model's, imported, or blank", ""),
    "model": ("The vessel model's name", ""),
    "model_hash": ("The vessel model's fingerprint", ""),
    "threshold": ("The least probability that counts as vessel", "probability"),
    "pixels_added": ("Vessel area that the reader added", "pixels"),
    "pixels_removed": ("Vessel area that the reader removed", "pixels"),
    "kinds_source": ("Who told arteries from veins: the model, the reader, or both", ""),
    "fovea_source": ("Who placed the fovea: model, reader, or none", ""),
    "flagged": ("Whether the image is flagged: yes or no", ""),
    "quality_source": ("Who gave the verdict on quality: model or reader", ""),
    "graders": ("The two graders, if the mask was adjudicated", ""),
    "kinds_model_hash": ("The artery and vein model's fingerprint", ""),
    "picture_size": ("The upright photograph's width and height", "pixels"),
    "field_diameter_px": ("The span of an ordinary 30–50° field in this picture", "pixels"),
    "focus_score": ("Fine over coarse detail. Higher is sharper, within one camera", "ratio"),
    "exposure_score": ("Share of the field that is neither too dark nor too bright", "share"),
    "doubt_score": ("Share of the vessel area that the model is unsure of", "share"),
    "source_version": ("Fingerprint of the row's inputs, by which a run resumes", ""),
}
_COLUMNS = {name: Column(name, *entry) for name, entry in FACTS.items()}
_COLUMNS |= {column.name: column for column in IMAGE_COLUMNS}


def describe(column: str) -> Column:
    return _COLUMNS[column]
