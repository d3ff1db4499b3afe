"""Pictures of arteries and veins that remember which kinds were a model's and which a reader's.

The note is a text chunk of the PNG, so it goes wherever the file is copied.
"""

import zlib
from pathlib import Path

import cv2
import msgspec
import numpy as np
from PIL import Image

from vesselgui.annotation.edits import ImportedKinds
from vesselgui.annotation.kinds import KIND_BITS
from vesselgui.annotation.pixels import PixelChange
from vesselgui.imaging.geometry import Levels
from vesselgui.io.files import write_atomically
from vesselgui.io.marks import marks_picture
from vesselgui.io.photographs import decoding
from vesselgui.project.result import ImageResult

KEYWORD = "VesselGUI kinds"
PNG_HEADER = 33  # bytes, up to the end of the first chunk


class KindsSource(msgspec.Struct):
    model_hash: str
    by_reader: bytes  # zlib of one bit for each pixel; all other kinds are the model's


def write_kinds(path: Path, result: ImageResult) -> None:
    picture = cv2.cvtColor(marks_picture(result.mask, result.kinds), cv2.COLOR_RGB2BGR)
    png, chunk = cv2.imencode(".png", picture)[1].tobytes(), b""
    if "model" in result.kinds_source:
        by_reader = np.packbits((result.marks & KIND_BITS).astype(bool) & result.mask)
        source = KindsSource(result.kinds_model_hash, zlib.compress(by_reader.tobytes()))
        text = KEYWORD.encode() + b"\0" + msgspec.json.encode(source)
        chunk = len(text).to_bytes(4) + b"tEXt" + text + zlib.crc32(b"tEXt" + text).to_bytes(4)
    write_atomically(path, [png[:PNG_HEADER], chunk, png[PNG_HEADER:]])


def split_by_source(path: Path, kinds: Levels | None) -> tuple[Levels | None, ImportedKinds | None]:
    """The reader's marks and the model's kinds. A file that does not say is a person's work."""
    if kinds is None or path.suffix.lower() != ".png":
        return kinds, None
    with decoding(path), Image.open(path) as header:
        if KEYWORD not in header.info:
            return kinds, None
        source = msgspec.json.decode(header.info[KEYWORD], type=KindsSource)
        bits = np.frombuffer(zlib.decompress(source.by_reader), np.uint8)
    by_reader = np.unpackbits(bits, count=kinds.size).reshape(kinds.shape)
    proposed = PixelChange.filling(kinds * (1 - by_reader)).pack()
    return kinds * by_reader, ImportedKinds(proposed, source.model_hash)
