"""Which models a project uses, at what threshold, and the models that it holds."""

from functools import lru_cache
from typing import Literal

from vesselgui.annotation.edits import BaseMask
from vesselgui.errors import VesselError
from vesselgui.imaging.prediction import check_threshold
from vesselgui.inference.model_file import ModelFile, read_model_file, shipped_models
from vesselgui.inference.on_demand import kinds_model
from vesselgui.project.catalogue import Catalogue
from vesselgui.project.records import ModelVersion, now
from vesselgui.project.storage import contents


class ProjectModels:
    """A model's key is a shipped model's name, or the hash of one held in the project."""

    def __init__(self, project: Catalogue) -> None:
        self._project = project
        self.file = lru_cache(maxsize=6)(self._read)

    @property
    def current(self) -> ModelFile:
        return self.file(self._project.settings.model)

    @property
    def current_kinds(self) -> ModelFile:
        key = self._project.settings.kinds_model
        return self.file(key) if key else kinds_model()

    @property
    def threshold(self) -> float:
        """The default for images without a threshold of their own."""
        return self.threshold_of(self.current)

    def threshold_of(self, file: ModelFile) -> float:
        return self._project.settings.thresholds.get(file.hash, file.info.threshold)

    def threshold_for(self, base: BaseMask) -> float:
        """The default of the model that made this mask, which may no longer be in use."""
        if base.model_hash == self.current.hash:
            return self.threshold
        return self._project.settings.thresholds.get(base.model_hash, base.threshold)

    def set_threshold(self, threshold: float) -> None:
        self._project.rules.require_unlocked()
        check_threshold(threshold)
        thresholds = self._project.settings.thresholds | {self.current.hash: threshold}
        self._project.configure(thresholds=thresholds)

    def keep(self, file: ModelFile, version: ModelVersion | None = None) -> None:
        """Hold the model in the project file, without using it yet."""
        versions = self._project.settings.versions
        if not self._version(file.hash):
            self._project.store.put({(contents.write_model, file.hash): file.content})
            task: Literal["vessels", "kinds"] = "kinds" if _is_of_kinds(file) else "vessels"
            version = version or ModelVersion(file.hash, file.info.name, now(), task=task)
            self._project.configure(versions=[*versions, version])

    def use(self, key: str) -> None:
        """Switch the model for images that have no work yet."""
        self._project.rules.require_unlocked()
        if _is_of_kinds(self.file(key)):
            self._project.configure(kinds_model=key)
        else:
            self._project.configure(model=key)

    def lock(self, locked: bool = True) -> None:
        """The project keeps its own copies, so that a later release cannot change locked models."""
        if locked and not self._project.rules.locked:
            for file in (self.current, self.current_kinds):
                self.keep(file)
                self.use(file.hash)
        self._project.configure(locked=locked)

    def _version(self, key: str) -> ModelVersion | None:
        return next((each for each in self._project.settings.versions if each.hash == key), None)

    def _read(self, key: str) -> ModelFile:
        if key in shipped_models():
            return read_model_file(key)
        if not self._version(key):
            raise VesselError(f"The project holds no model {key!r}.")
        store = self._project.store
        waiting = store.waiting(contents.write_model).get(key)
        return ModelFile.parse(waiting or store.read(lambda db: contents.read_model(db, key)))


def _is_of_kinds(file: ModelFile) -> bool:
    return file.info.architecture.task == "kinds"
