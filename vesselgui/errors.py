"""The errors that are shown to users as they stand."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path


class VesselError(Exception):
    """A problem that the user can mend. The message gives the cause and the way out."""


class UsageError(VesselError):
    """The request itself is wrong, whatever the inputs hold. The command line exits with 2."""


class PictureError(VesselError):
    """A problem with pixels whose file is unknown here. `naming` adds the file."""

    def __init__(self, predicate: str) -> None:
        super().__init__(f"The picture {predicate}")
        self.predicate = predicate


class DamagedProjectError(VesselError):
    """A project file is not as it was written. What is intact in it can be recovered."""

    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(
            f"{path.name} is damaged and cannot be read as it is ({cause}). It has not been "
            f'changed. To save what is intact into a new file, run: vesselgui recover "{path}"'
        )
        self.path = path


def require_extra(feature: str, extra: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise UsageError(
            f"{feature} is an extra that is not installed. "
            f'In the folder of VesselGUI\'s source, run: pip install ".[{extra}]"'
        )


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Make every problem with this file a VesselError that starts with its name."""
    try:
        yield
    except PictureError as error:
        raise VesselError(f"{path.name} {error.predicate}") from error
    except MemoryError as error:
        raise VesselError(f"{path.name} is too large for the memory that is free.") from error
    except OSError as error:
        raise VesselError(f"{path.name} cannot be opened: {error.strerror or error}.") from error
