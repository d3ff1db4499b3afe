import pytest

from vesselgui import VesselError
from vesselgui.io.patient_table import read_patient_table


@pytest.mark.parametrize(
    ("patient", "encoding"),
    [
        ("Иванов", "cp1251"),
        ("А-001", "cp1251"),  # noqa: RUF001
        ("山田001", "cp932"),
        ("ﾔﾏﾀﾞ", "cp932"),
        ("张伟", "gbk"),
        ("Müller", "mac_roman"),
        ("Schön", "mac_roman"),
        ("Álvarez", "mac_roman"),
    ],
)
def test_a_doubtful_encoding_is_refused_and_never_garbled(tmp_path, patient, encoding):
    table, text = tmp_path / "t.csv", f"image,patient\r\na.jpg,{patient}\r\n"
    table.write_bytes(text.encode(encoding))
    with pytest.raises(VesselError, match="UTF-8"):
        read_patient_table(table)
    table.write_bytes(text.encode())
    assert read_patient_table(table)[0] == [(2, {"image": "a.jpg", "patient": patient})]


@pytest.mark.parametrize("patient", ["Müller", "Gonçalves", "ÉLODIE-7", "Conceição", "Weiß"])
def test_western_windows_text_is_read(tmp_path, patient):
    (tmp_path / "t.csv").write_bytes(f"image,patient,note\na,{patient},5 €\n".encode("cp1252"))
    assert read_patient_table(tmp_path / "t.csv")[0][0][1]["patient"] == patient


def test_everyday_headings_are_understood_and_the_rest_are_named(cli, folder, tmp_path):
    table = tmp_path / "t.csv"
    table.write_text("File name,Patient No.,Visit date,Visit No,Age\neye1,7,May,1,60\n")
    assert read_patient_table(table)[0] == [(2, {"image": "eye1", "patient": "7", "visit": "May"})]
    assert "not used: Visit No, Age." in cli("details", folder, "--csv", table)
