"""The kinds of detector that `audit.toml` can declare, and the recipes of each."""

from __future__ import annotations

import importlib.util
import logging
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, JsonValue, ValidationInfo, field_validator, model_validator
from pydantic_core import PydanticKnownError

from detectors.builtin.catalogue import recipe_for, spec_of
from detectors.declaration import Declaration, Seconds
from detectors.errors import DetectorError
from detectors.external import fakefinder_api, model_files
from detectors.recipe import Recipe
from detectors.services.declaration import HttpDeclaration
from detectors.system.downloads import download_hub_model

log = logging.getLogger("evenface")

PACKAGES = ("audit", "datasheets", "detectors", "labeling", "model_cards")
"""`evenface.own_packages` lists them too, since it must before any of them can be imported."""

ENTRY_POINTS = "evenface.detectors"

Positive = Annotated[float, Field(gt=0)]


class NamedDeclaration(Declaration):
    """A built-in detector, an installed package's entry point, or `org/model` on the Hub."""

    fake_output: Annotated[int, Field(ge=0)] | None = None

    def needs_pictures(self, name: str) -> bool:
        kind = self.kind or name
        return "/" in kind or spec_of(kind) is not None

    def recipes(self, name: str, folder: Path) -> dict[str, Recipe]:
        kind = self.kind or name
        if "/" in kind:
            own = self.weights or (kind if (folder / kind / "config.json").is_file() else None)
            source = {"weights": own} if own else {"model": kind}
            stated = {"kind": "huggingface", "fake_output": self.fake_output, **source}
            return ClassifierDeclaration.model_validate(stated).recipes(name, folder)
        if self.fake_output is not None:
            raise DetectorError(f"{name} knows its own outputs. Leave fake_output out.")
        offered = metadata.entry_points(group=ENTRY_POINTS, name=kind)
        if spec_of(kind) or not offered:
            return {name: recipe_for(kind, self.weights and folder / self.weights)}
        point = offered[kind]
        version = point.dist.version if point.dist else ""
        plugin = PythonDeclaration(
            kind="python", object=point.value, weights=self.weights, version=version
        )
        return plugin.recipes(name, folder)


class ClassifierDeclaration(Declaration):
    identity = "detectors.outside.classifier:build"
    factory = "detectors.external.classifier:build"
    first_keys = (
        *("model", "size", "mean", "std", "channels", "fake_output", "real_output", "outputs"),
        *("crop", "crop_scale", "faces", "frames", "pool"),
    )

    kind: Literal["timm", "huggingface", "onnx", "torch_export"]
    model: str | None = None
    """A repository on the Hugging Face Hub, or with `weights` the name of a timm architecture."""
    revision: str | None = None
    """The repository's revision. By default it is the current one."""
    size: Annotated[int, Field(ge=8, le=2048)] | None = Field(None, validate_default=True)
    mean: tuple[float, float, float] | None = Field(None, validate_default=True)
    std: tuple[Positive, Positive, Positive] | None = Field(None, validate_default=True)
    """Without these three, a Hugging Face model's own preprocessing is used."""
    channels: Literal["rgb", "bgr"] = "rgb"
    fake_output: Annotated[int, Field(ge=0)] | None = None
    real_output: Annotated[int, Field(ge=0)] | None = None
    outputs: Literal["logits", "multi_label", "probabilities"] = "logits"
    output: str | None = None
    """The name of the ONNX model's output that holds the classes, if it has several."""
    crop: Literal["box", "aligned", "template", "frame"] = "box"
    crop_scale: Annotated[float, Field(gt=0, le=10)] | None = None
    faces: Literal["largest", "all", "max"] = "largest"
    frames: Annotated[int, Field(ge=1)] = 32
    pool: Literal["mean", "median", "max"] = "mean"

    @field_validator("size", "mean", "std")
    @classmethod
    def _require_unless_hugging_face(cls, value: Any, info: ValidationInfo) -> Any:
        if value is None and info.data.get("kind") != "huggingface":
            raise PydanticKnownError("missing")
        return value

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        describes_itself = self.kind == "huggingface"
        lacking = [key for key in ("size", "mean", "std") if getattr(self, key) is None]
        if 0 < len(lacking) < 3:
            raise ValueError("state all of size, mean and std, or none to use the model's own")
        if lacking and self.channels == "bgr":
            raise ValueError("the model's own preprocessing orders the channels; leave them out")
        outputs = sum(index is not None for index in (self.fake_output, self.real_output))
        if outputs == 2 or (outputs == 0 and not describes_itself):
            raise ValueError("say which output means fake, with either fake_output or real_output")
        if self.revision and self.weights:
            raise ValueError("revision is for a repository on the Hub, and not for weights")
        if self.kind in ("onnx", "torch_export") and (self.model or not self.weights):
            raise ValueError("name the exported file as weights, and no model")
        if self.kind in ("onnx", "torch_export") and "outputs" not in self.model_fields_set:
            # Exports often end in a sigmoid, and a second one would flag every video.
            raise ValueError('say whether the file gives outputs = "logits" or "probabilities"')
        if self.output and self.kind != "onnx":
            raise ValueError("output names one of an ONNX model's outputs; leave it out")
        if not self.model and not self.weights:
            raise ValueError("name a Hub repository as model, or a file or folder as weights")
        if self.kind == "huggingface" and self.model and self.weights:
            raise ValueError("name either a Hub repository as model, or a folder as weights")
        return self

    def needs_pictures(self, name: str) -> bool:
        return True

    def with_weights(self, weights: Path) -> Self:
        if self.weights is None:  # Then `model` is a repository, whose place they take.
            return self.changed(weights=weights, model=None, revision=None)
        return super().with_weights(weights)

    def recipes(self, name: str, folder: Path) -> dict[str, Recipe]:
        if self.weights is None:
            assert self.model is not None
            snapshot = download_hub_model(self.model, self.revision)
            log.info("%s is at revision %s.", self.model, snapshot.name)
            recipe = self.with_weights(snapshot).recipes(name, folder)[name]
            return {name: replace(recipe, model=self.model, revision=snapshot.name)}
        weights = folder / self.weights
        # Exporters often put the weights here. Stored keys cover this file, whether used or not.
        beside = folder / f"{self.weights}.data"
        files = [beside] if beside.is_file() else []
        if self.kind == "onnx" and weights.is_file():
            files += [file for file in model_files.list_external_files(weights) if file != beside]
            model_files.require_output(weights, self.output)
        recipe = self._make_recipe(folder, files)
        if self.kind == "huggingface":
            # Here and not on loading, since stored scores are used without loading the model.
            model_files.refuse_own_code(name, weights, uses_its_processor=self.size is None)
            its_own = self._resolve_output(name, model_files.read_labels(weights))
            if "outputs" not in self.model_fields_set:
                its_own["outputs"] = model_files.read_output_kind(name, weights)
            recipe = replace(recipe, settings={**recipe.settings, **its_own})
        return {name: replace(recipe, model=self.model or "")}

    def _resolve_output(self, name: str, labels: list[str]) -> dict[str, Any]:
        for meaning, index in (("fake", self.fake_output), ("real", self.real_output)):
            if index is not None:
                model_files.check_output(name, labels, meaning, index)
                return {}
        return model_files.infer_output(name, labels)


class PythonDeclaration(Declaration):
    identity = "detectors.outside.python_class:build"
    factory = "detectors.external.python_class:build"
    first_keys = ("object", "options", "version")

    kind: Literal["python"]
    object: Annotated[str, Field(pattern=r"^.+:[\w.]+$")]
    """`module:Class`, or `file.py:Class`."""
    options: dict[str, JsonValue] = Field(default_factory=dict)
    version: str | int = ""
    python: str | None = None
    """The interpreter to run the class in, if it is not Evenface's own."""
    sample_rate: Annotated[int, Field(ge=1000, le=384_000)] | None = None
    """In hertz. With it, the class gets the file's sound at this rate in place of its path."""

    def recipes(self, name: str, folder: Path) -> dict[str, Recipe]:
        module = self.object.rpartition(":")[0]
        if not module.endswith(".py") and (self.python or module.partition(".")[0] in PACKAGES):
            # It is imported elsewhere, where only the workspace is known to be on the path.
            source = folder / f"{module.replace('.', '/')}.py"
            return {name: self._make_recipe(folder, [source] if source.is_file() else [])}
        try:
            found = None if module.endswith(".py") else importlib.util.find_spec(module)
        except (ImportError, ValueError):
            found = None
        source = Path(found.origin) if found and found.origin else folder / module
        if not source.is_file():
            raise DetectorError(f"{name}: cannot find {module}. Install it, or name its .py file.")
        return {name: self._make_recipe(folder, [source])}


class CommandDeclaration(Declaration):
    identity = "detectors.outside.command:CommandDetector"
    factory = "detectors.external.command:CommandDetector"
    first_keys = ("command", "timeout", "version")

    kind: Literal["command"]
    command: Annotated[list[str], Field(min_length=1)]
    timeout: Seconds = 600
    version: str | int = ""

    def recipes(self, name: str, folder: Path) -> dict[str, Recipe]:
        words = (word.partition("=")[2] or word for word in self.command)
        files = [folder / word for word in words if len(word) < 250 and (folder / word).is_file()]
        recipe = self._make_recipe(folder, files, timeout=None)
        return {name: recipe.with_place(timeout=self.timeout)}


class FakeFinderDeclaration(Declaration):
    identity = "detectors.outside.fakefinder:FakeFinderModel"
    factory = "detectors.external.fakefinder:FakeFinderModel"
    first_keys = ("url", "models", "timeout", "version")

    kind: Literal["fakefinder"]
    url: Annotated[str, Field(pattern=r"^https?://")]
    models: Annotated[list[str], Field(min_length=1)] | None = None
    timeout: Seconds = 1800
    version: str | int = ""

    def needs_pictures(self, name: str) -> bool:
        return True

    def only(self, model: str) -> Self:
        """Declare one of the server's models by itself."""
        return self.changed(models=[model])

    def recipes(self, name: str, folder: Path) -> dict[str, Recipe]:
        recipes = {}
        for model in self.models or fakefinder_api.list_models(self.url):
            recipe = self._make_recipe(folder, [], models=[model], timeout=None)
            recipe = replace(recipe, hides_failures=True, model=f"FakeFinder's {model}")
            recipes[f"{name}:{model}"] = recipe.with_place(timeout=self.timeout)
        return recipes


KINDS: dict[str, type[Declaration]] = {
    **dict.fromkeys(("timm", "huggingface", "onnx", "torch_export"), ClassifierDeclaration),
    "python": PythonDeclaration,
    "command": CommandDeclaration,
    "fakefinder": FakeFinderDeclaration,
    "http": HttpDeclaration,
}
