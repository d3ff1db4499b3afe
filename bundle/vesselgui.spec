# PyInstaller's description of the folder that needs no Python. `make bundle` builds it.
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

sys.path.append(SPECPATH)
from extras import write_icon, write_licences

found = Analysis(
    ["start.py"],
    hiddenimports=[
        *collect_submodules("vesselgui"),
        *collect_submodules("imagecodecs"),
        "matplotlib.backends.backend_pdf",
        "pyqtgraph",
        "qtawesome",
    ],
    datas=[
        *collect_data_files("vesselgui.resources"),
        *collect_data_files("skimage", includes=["data/retina.jpg"]),
    ],
    excludes=[
        *("onnx", "onnx_ir", "onnxruntime", "onnxscript"),
        *("hypothesis", "mypy", "pytest", "_pytest", "tkinter", "rich", "pygments"),
    ],
    hooksconfig={"matplotlib": {"backends": ["Agg"]}},
)


def is_needed(entry):
    """torch also brings its own tests, and what C++ extensions are built with."""
    path = Path(entry[0])
    if path.parts[0] == "torch":
        return path.name == "torch_shm_manager" or path.parts[1] not in ("bin", "include", "test")
    return True


binaries, datas = list(filter(is_needed, found.binaries)), list(filter(is_needed, found.datas))
code, icon = PYZ(found.pure), str(write_icon(Path(workpath, "icon.png")))
programs = [
    EXE(code, found.scripts, exclude_binaries=True, name=name, console=console, icon=icon)
    for name, console in (("Start VesselGUI", False), ("vesselgui", True))
]
folder = Path(COLLECT(*programs, binaries, datas, name="VesselGUI").name)
write_licences(folder / "Licences", [entry[1] for entry in [*found.pure, *binaries, *datas]])
(folder / "VesselGUI.png").write_bytes(Path(icon).read_bytes())
