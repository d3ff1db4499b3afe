"""The study's columns: those of `vesselgui measure`, and a few that tell where to look first."""

from vesselgui.measure import dictionary
from vesselgui.measure.columns import MEASURED, Column
from vesselgui.workflows import measured_image

# These come from the whole cohort, so they are worked out anew and never stored.
RANKING = [
    Column("review_need", "How much the eye needs a look; 0 once it is approved", "score"),
    Column("review_reason", "What counts most toward review_need"),
    Column("outlier", "The main measurements that lie far from the rest of the cohort"),
]
SIGNS = [
    Column("folder", "The sub-folder that the photograph is in"),
    Column("disc_misfit", "How far the vessels near the disc are from pointing at it", "share"),
    Column("kind_conflict", "Width × darkness, of the boldest artery over the vein", "log ratio"),
    Column("kind_doubt", "The model's doubt about the kinds behind the equivalents", "share"),
    Column("disc_doubt", "Why the disc that was found is not used"),
]
_OWN = {column.name: column for column in RANKING + SIGNS}


def describe(name: str) -> Column:
    return _OWN.get(name) or dictionary.describe(name)


def is_number(name: str) -> bool:
    return name in MEASURED or (bool(describe(name).unit) and name not in ("time", "picture_size"))


STORED = [name for name in measured_image.COLUMNS if name != "source_version"]
STORED += [column.name for column in SIGNS]
NUMBERS = [name for name in STORED if is_number(name)]
TEXTS = [name for name in STORED if name not in NUMBERS]
ALL = ["image", *(column.name for column in RANKING), *STORED[1:]]
USUAL = [
    *("image", "review_need", "review_reason", "state", "quality", "eye"),
    *(
        "temporal_avr",
        "avr",
        "crae_px",
        "crve_px",
        "vessel_density",
        "mean_tortuosity",
        "fractal_dimension",
    ),
]
