"""Read DICOM ophthalmic photographs."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from vesselgui.errors import PictureError
from vesselgui.io.decoded import Photograph, as_8_bits, as_rgb, check_header, undecodable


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
    pixels = _decode(pydicom.dcmread(path))
    if header.PhotometricInterpretation == "PALETTE COLOR":
        pixels = pydicom.pixels.apply_color_lut(pixels, header)
    pixels = as_8_bits(pixels)
    if header.PhotometricInterpretation == "MONOCHROME1":
        pixels = ~pixels
    spacing = np.array([value or 0 for value in np.ravel(header.get("PixelSpacing") or 0)], float)
    is_square = spacing[0] > 0 and np.allclose(spacing, spacing[0], rtol=0.01, atol=0)
    eye = header.get("ImageLaterality") or header.get("Laterality")
    return Photograph(
        as_rgb(pixels),
        patient=str(header.get("PatientID") or ""),
        eye=eye if eye in ("L", "R") else "",
        micrometres_per_pixel=1000 * float(spacing[0]) if is_square else None,
        modality=str(header.get("Modality") or ""),
    )


def _decode(dataset: Any) -> NDArray[Any]:
    import pydicom

    syntax = dataset.file_meta.TransferSyntaxUID
    if syntax not in pydicom.uid.AllTransferSyntaxes:
        raise undecodable(f"DICOM transfer syntax {syntax.name}")
    if not syntax.is_compressed:
        return pydicom.pixels.pixel_array(dataset)
    # A file that is cut short fails here, so what fails below is whole.
    frame = next(pydicom.encaps.generate_frames(dataset.PixelData, number_of_frames=1))
    try:
        pixels = _decode_with_imagecodecs(frame, dataset)
        if pixels is None:
            return pydicom.pixels.pixel_array(dataset)
    except (RuntimeError, ValueError) as error:
        raise undecodable(syntax.name) from error
    if dataset.PhotometricInterpretation.startswith("YBR_FULL"):
        white = 2**dataset.BitsStored - 1
        luma_red_blue = pixels[..., [0, 2, 1]] / np.float32(white)
        luma_red_blue[..., 1:] -= 0.5 / white  # no colour is 128 of 255, and 0.5 to OpenCV
        colours = cv2.cvtColor(np.ascontiguousarray(luma_red_blue), cv2.COLOR_YCrCb2RGB)
        return np.round(colours.clip(0, 1) * white).astype(pixels.dtype)
    return pixels


def _decode_with_imagecodecs(frame: bytes, dataset: Any) -> NDArray[Any] | None:
    """The components as stored, for the syntaxes whose pydicom plug-ins are GPL or 8-bit only."""
    import imagecodecs
    from pydicom import uid

    syntax = dataset.file_meta.TransferSyntaxUID
    if syntax in uid.JPEG2000TransferSyntaxes:
        return imagecodecs.jpeg2k_decode(frame)
    if syntax in uid.JPEGLSTransferSyntaxes:
        pixels = imagecodecs.jpegls_decode(frame)
        return pixels if len(pixels) == dataset.Rows else np.moveaxis(pixels, 0, -1)
    if syntax in (uid.JPEGLossless, uid.JPEGLosslessSV1):
        # libjpeg-turbo gives wrong values for a lossless stream that is tagged as YCbCr.
        is_ybr = dataset.PhotometricInterpretation.startswith("YBR")
        return (imagecodecs.jpegsof3_decode if is_ybr else imagecodecs.jpeg8_decode)(frame)
    if syntax == uid.JPEGExtended12Bit and dataset.BitsStored > 8:
        same = "RGB" if dataset.SamplesPerPixel == 3 else "GRAYSCALE"  # so nothing is converted
        return imagecodecs.jpeg8_decode(frame, colorspace=same, outcolorspace=same)
    return None
