"""A mask as a DICOM Segmentation object, which a PACS files with its photograph."""

import io
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from vesselgui import __version__
from vesselgui.errors import VesselError
from vesselgui.imaging.marks import Mark
from vesselgui.io.files import write_atomically
from vesselgui.project.result import ImageResult

# Each segment's label, with its SNOMED CT code and that code's meaning.
VESSELS = "Vessels", "59820001", "Blood vessel"
KIND_SEGMENTS = {
    Mark.ARTERY: ("Arteries", "51114001", "Artery"),
    Mark.VEIN: ("Veins", "29092000", "Vein"),
}
# The standard lets these be empty, and some cameras leave them out instead.
MAY_BE_EMPTY = [
    *("PatientID", "PatientName", "PatientBirthDate", "PatientSex", "AccessionNumber"),
    *("StudyID", "StudyDate", "StudyTime", "ReferringPhysicianName"),
]
MUST_BE_GIVEN = "StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID", "SOPClassUID"
SERIES_NUMBER = 900  # after the camera's own


def write_segmentation(path: Path, result: ImageResult) -> None:
    """It carries the patient and study of its source, as the standard demands."""
    import highdicom
    import pydicom

    warnings.filterwarnings("ignore", module="highdicom|pydicom")  # they quote the patient's name
    name = result.analysis.path.name
    source = pydicom.dcmread(result.analysis.path, stop_before_pixels=True)
    if missing := [keyword for keyword in MUST_BE_GIVEN if not source.get(keyword)]:
        raise VesselError(f"{name} lacks its {missing[0]}, so no segmentation can refer to it.")
    for keyword in MAY_BE_EMPTY:
        source.setdefault(keyword)
    # highdicom takes an ophthalmic photograph for a volume, since its class allows several frames.
    own_class, source.SOPClassUID = source.SOPClassUID, pydicom.uid.SecondaryCaptureImageStorage
    for keyword in ("FrameOfReferenceUID", "PixelSpacing"):  # a photograph is no slice in space
        source.pop(keyword, None)

    origin, kinds = result.provenance, result.kinds_in_mask
    is_corrected = bool(origin.pixels_added or origin.pixels_removed)
    layers = [result.mask]
    segments = [_describe(1, VESSELS, origin.model_hash, is_corrected)]
    for mark, words in KIND_SEGMENTS.items():
        if (layer := (kinds & mark.value) > 0).any():
            layers.append(layer)
            by_reader = "reader" in result.kinds_source
            segments.append(_describe(len(layers), words, result.kinds_model_hash, by_reader))
    review = "approved" if result.state == "approved" else "not reviewed"
    try:
        segmentation = highdicom.seg.Segmentation(
            source_images=[source],
            pixel_array=np.stack(layers, axis=-1)[None],
            segmentation_type="BINARY",
            segment_descriptions=segments,
            series_instance_uid=highdicom.UID(),
            series_number=SERIES_NUMBER,
            sop_instance_uid=highdicom.UID(),
            instance_number=1,
            manufacturer="VesselGUI",
            manufacturer_model_name="VesselGUI",
            software_versions=__version__,
            device_serial_number="0",
            series_description=f"Retinal vessels, {review}, for research",
            content_label="VESSELS",
            omit_empty_frames=False,
        )
    except (ValueError, TypeError, AttributeError) as error:
        # The library's message may quote the header.
        raise VesselError(f"{name} has a header that no segmentation can be made from.") from error
    for element in segmentation.iterall():
        if element.keyword == "ReferencedSOPClassUID" and element.value == source.SOPClassUID:
            element.value = own_class
    segmentation.PatientOrientation = source.get("PatientOrientation")
    segmentation.ImageLaterality = source.get("ImageLaterality") or source.get("Laterality")
    content = io.BytesIO()
    segmentation.save_as(content, enforce_file_format=True)
    write_atomically(path, content.getvalue())


def _describe(number: int, words: tuple[str, str, str], model_hash: str, by_reader: bool) -> Any:
    import highdicom
    from pydicom.sr.coding import Code

    (label, code, meaning), kind, algorithm = words, "MANUAL", None
    if model_hash:
        kind = "SEMIAUTOMATIC" if by_reader else "AUTOMATIC"
        algorithm = highdicom.AlgorithmIdentificationSequence(
            name="VesselGUI",
            family=Code("123110", "DCM", "Artificial Intelligence"),
            version=model_hash[:16],
        )
    return highdicom.seg.SegmentDescription(
        segment_number=number,
        segment_label=label,
        segmented_property_category=Code("91723000", "SCT", "Anatomical Structure"),
        segmented_property_type=Code(code, "SCT", meaning),
        algorithm_type=kind,
        algorithm_identification=algorithm,
    )
