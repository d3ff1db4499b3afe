"""Which model a project uses, at what threshold, and the models that it holds."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

from vesselgui.errors import VesselError
from vesselgui.imaging.prediction import check_threshold
from vesselgui.inference.model_file import ModelFile, read_model_file, shipped_models
from vesselgui.project import database
from vesselgui.project.records import ModelVersion, now

if TYPE_CHECKING:
    from vesselgui.project.project import Project

LOCKED = "This project's model and threshold are locked. Unlock them to change them."


class ProjectModels:
    """A model's key is a shipped model's name, or the hash of one held in the project."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self.file = lru_cache(maxsize=4)(self._read)

    @property
    def current(self) -> ModelFile:
        return self.file(self._project.settings.model)

    @property
    def threshold(self) -> float:
        """The default for images without a threshold of their own."""
        return self.threshold_of(self.current)

    def threshold_of(self, file: ModelFile) -> float:
        return self._project.settings.thresholds.get(file.hash, file.info.threshold)

    def set_threshold(self, threshold: float) -> None:
        self._require_unlocked()
        check_threshold(threshold)
        thresholds = self._project.settings.thresholds | {self.current.hash: threshold}
        self._project.configure(thresholds=thresholds)

    def keep(self, file: ModelFile, version: ModelVersion | None = None) -> None:
        """Hold the model in the project file, without using it yet."""
        versions = self._project.settings.versions
        if file.hash not in (known.hash for known in versions):
            self._project.store.put({(database.write_model, file.hash): file.content})
            version = version or ModelVersion(file.hash, file.info.name, now())
            self._project.configure(versions=[*versions, version])

    def use(self, key: str) -> None:
        """Switch the model for images that have no work yet."""
        self._require_unlocked()
        self.file(key)
        self._project.configure(model=key)

    def lock(self, locked: bool = True) -> None:
        """The project keeps its own copy, so that a later release cannot change a locked model."""
        if locked:
            self.keep(self.current)
            self._project.configure(model=self.current.hash)
        self._project.configure(locked=locked)

    def _require_unlocked(self) -> None:
        if self._project.settings.locked:
            raise VesselError(LOCKED)

    def _read(self, key: str) -> ModelFile:
        if key in shipped_models():
            return read_model_file(key)
        if key not in (version.hash for version in self._project.settings.versions):
            raise VesselError(f"The project holds no model {key!r}.")
        store = self._project.store
        content = store.waiting(database.write_model).get(key)
        return ModelFile.parse(content or store.read(lambda db: database.read_model(db, key)))
