"""Read DICOM ophthalmic photographs."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from vesselgui.errors import PictureError
from vesselgui.io.decoded import Photograph, as_8_bits, as_rgb, check_header


def is_named_like_dicom(path: Path) -> bool:
    """Cameras name DICOM files `x.dcm`, `IM0001` or by a dotted number."""
    return path.suffix.lower() in {".dcm", ".dicom", ""} or path.suffix[1:].isdigit()


def read_dicom(path: Path) -> Photograph:
    import pydicom

    # Its warnings quote the header, which names the patient.
    pydicom.config.settings.reading_validation_mode = pydicom.config.IGNORE
    try:
        header = pydicom.dcmread(path, stop_before_pixels=True)
    except pydicom.errors.InvalidDicomError as error:
        raise Image.UnidentifiedImageError from error
    if "Rows" not in header:
        raise PictureError("is a DICOM file that holds no picture.")
    check_header(header.Columns, header.Rows, int(header.get("NumberOfFrames") or 1))
    if header.file_meta.TransferSyntaxUID in (
        pydicom.uid.JPEGLossless,
        pydicom.uid.JPEGLosslessSV1,
    ):
        pixels = _decode_lossless_jpeg(pydicom.dcmread(path))
    elif pydicom.pixels.get_decoder(syntax := header.file_meta.TransferSyntaxUID).is_available:
        pixels = pydicom.pixels.pixel_array(path)
    else:
        raise PictureError(f"is compressed as {syntax.name}. Export it as JPEG or uncompressed.")
    if header.PhotometricInterpretation == "PALETTE COLOR":
        pixels = pydicom.pixels.apply_color_lut(pixels, header)
    pixels = as_8_bits(pixels)
    if header.PhotometricInterpretation == "MONOCHROME1":
        pixels = ~pixels
    spacing = np.ravel(header.get("PixelSpacing") or 0).astype(float)
    is_square = spacing[0] > 0 and np.allclose(spacing, spacing[0], rtol=0.01, atol=0)
    eye = header.get("ImageLaterality") or header.get("Laterality")
    return Photograph(
        as_rgb(pixels),
        patient=str(header.get("PatientID") or ""),
        eye=eye if eye in ("L", "R") else "",
        micrometres_per_pixel=1000 * float(spacing[0]) if is_square else None,
    )


def _decode_lossless_jpeg(dataset: Any) -> NDArray[Any]:
    """pydicom's own decoders for it are GPL or very large, and imagecodecs is here already."""
    import imagecodecs
    import pydicom

    frame = next(pydicom.encaps.generate_frames(dataset.PixelData, number_of_frames=1))
    pixels = imagecodecs.jpeg8_decode(frame)
    if dataset.PhotometricInterpretation.startswith("YBR"):
        return pydicom.pixels.convert_color_space(pixels, "YBR_FULL", "RGB")
    return pixels
