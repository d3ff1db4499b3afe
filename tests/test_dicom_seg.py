import shutil
import subprocess

import highdicom
import numpy as np
import pydicom
import pytest

from tests.awkward import PATIENT, write_dicom
from tests.pictures import drawn_eye, rows_of, save
from vesselgui import Project
from vesselgui.imaging.marks import Mark


@pytest.fixture
def exported(tmp_path, cli):
    image, mask = (part[3:-4] for part in drawn_eye(1))
    source = save(tmp_path / "eyes/b.png", image).with_name("a.dcm")
    write_dicom(source, image, "RGB")
    header = pydicom.dcmread(source)
    header.StudyInstanceUID, header.SeriesInstanceUID, header.Modality = "1.2.3", "1.2.3.4", "OP"
    header.PatientName = "Smith"
    header.save_as(source)
    marks = np.where(np.arange(512) < 205, Mark.ARTERY, Mark.VEIN).astype(np.uint8) * mask
    with Project(source.parent) as project:
        project.annotation("a.dcm", predict=False).import_mask(mask, marks)
        project.approve("a.dcm")
    said = cli("export", source.parent, "--out", tmp_path / "out", "--dicom-seg")
    assert "1 photographs are not DICOM" in said and "Smith" not in said
    return tmp_path / "out" / rows_of(tmp_path / "out/manifest.csv")["a.dcm"]["dicom_seg"], marks


def test_a_segmentation_holds_the_mask_and_kinds_and_refers_to_its_photograph(exported, tmp_path):
    path, marks = exported
    segmentation = highdicom.seg.segread(path)
    source = pydicom.dcmread(tmp_path / "eyes/a.dcm").SOPInstanceUID
    (layers,) = segmentation.get_pixels_by_source_instance([source])
    assert (layers == np.dstack([marks > 0, marks == 1, marks == 2])).all()
    assert [each.SegmentLabel for each in segmentation.SegmentSequence] == [
        "Vessels",
        "Arteries",
        "Veins",
    ]
    assert (segmentation.PatientID, segmentation.StudyInstanceUID) == (PATIENT, "1.2.3")
    (reference,) = segmentation.SourceImageSequence
    assert reference.ReferencedSOPClassUID == pydicom.uid.OphthalmicPhotography8BitImageStorage
    assert "approved" in segmentation.SeriesDescription
    if shutil.which("dciodvfy"):
        verdict = subprocess.run(["dciodvfy", path], capture_output=True, text=True).stderr
        assert "Segmentation" in verdict and "Error" not in verdict, verdict


def test_a_segmentation_is_refused_in_a_coded_export(folder, cli, tmp_path):
    arguments = "export", folder, "--out", tmp_path / "out", "--dicom-seg", "--coded"
    assert "names its patient" in cli(*arguments, status=2)
    assert not list(tmp_path.glob("out*"))
