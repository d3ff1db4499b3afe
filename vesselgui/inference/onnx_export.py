"""Write a model's network as ONNX, for programs that do without PyTorch."""

import logging
import os
import warnings
from pathlib import Path

import msgspec
import numpy as np
import torch

from vesselgui.errors import VesselError
from vesselgui.inference.model import prepare, restore_network
from vesselgui.inference.model_file import ModelFile
from vesselgui.inference.tiling import STRIDE
from vesselgui.io.files import write_atomically
from vesselgui.io.photographs import read_image
from vesselgui.io.sample import SAMPLE

TOLERANCE = 1e-3  # of probability
CHECKED_SHAPES = (256, 288), (96, 144)


def export_onnx(file: ModelFile, path: Path) -> float:
    """Return the largest difference from PyTorch's probabilities. A wrong graph is not written."""
    network = restore_network(file).eval().requires_grad_(False)
    features = torch.from_numpy(prepare(read_image(SAMPLE), file.info.architecture).features)
    # Repeated, since a model's working scale may be smaller than the crops.
    middle = features.repeat(6, 6, 1)[len(features) // 3 :].permute(2, 0, 1)[None]
    crops = [middle[..., :rows, :columns].contiguous() for rows, columns in CHECKED_SHAPES]
    any_size = torch.export.Dim.DYNAMIC
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it lists torchvision's operators
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network,
            (torch.zeros(1, features.shape[2], 75 * STRIDE, 83 * STRIDE),),
            input_names=["features"],
            output_names=["logits"],
            dynamic_shapes=({2: any_size, 3: any_size},),
            verbose=False,
        )
    assert program
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, with this computer's paths
    described = {"threshold": file.info.threshold, "architecture": file.info.architecture}
    program.model.metadata_props["vesselgui"] = msgspec.json.encode(described).decode()
    content = program.model_proto.SerializeToString()

    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    gaps = []
    for crop in crops:
        theirs = torch.from_numpy(session.run(None, {"features": crop.numpy()})[0])
        gaps.append((theirs.sigmoid() - network(crop).sigmoid()).abs().max().item())
    if not (gap := float(np.max(gaps))) <= TOLERANCE:
        raise VesselError(f"The ONNX graph differs from PyTorch by {gap:.3g}, so none was written.")
    write_atomically(path, content)
    return gap
