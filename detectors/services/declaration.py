"""The declaration of an HTTP service, and keeping its keys out of all that is shown or stored."""

from __future__ import annotations

import hashlib
import json
import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import parse_qsl, quote, quote_plus, urlsplit

import jmespath
from pydantic import AfterValidator, Field, JsonValue, model_validator

from detectors.declaration import Declaration, Seconds, validate_scale
from detectors.errors import DetectorError
from detectors.recipe import Recipe

PLACEHOLDER = re.compile(r"(?<!\$)\{([^{}]+)\}")
"""Matches a `{path}` in the address to poll, which is filled from the first reply."""


def _validate_jmespath(expression: str) -> str:
    try:
        jmespath.compile(expression)
    except jmespath.exceptions.JMESPathError:
        raise ValueError(f"{expression!r} is not JMESPath, such as report.scores[0]") from None
    return expression


def _validate_url(url: str) -> str:
    # The message leaves the address out, which may hold a key.
    if not is_http_url(url):
        raise ValueError("give an address that starts with https:// or http://")
    # Its value is no part of a score's key, so another model's answers would be reused.
    if "${" in parse_host(url) + urlsplit(url).path:
        raise ValueError("write out the host and the path; a variable may stand only in the query")
    return url


JmesPath = Annotated[str, AfterValidator(_validate_jmespath)]


class HttpDeclaration(Declaration):
    identity = "detectors.outside.http"
    factory = ""

    kind: Literal["http"]

    # What is asked.
    url: Annotated[str, AfterValidator(_validate_url)]
    headers: dict[str, str] = Field(default_factory=dict)
    fields: dict[str, JsonValue] = Field(default_factory=dict)
    fields_as: Literal["form", "json"] = "form"
    file_field: str | None = None
    upload_to: JmesPath | None = None
    poll: str | None = None
    pending: JmesPath | None = None
    version: str | int = ""

    # How a reply is read.
    score: JmesPath
    scale: Annotated[str, AfterValidator(validate_scale)] = "probability"
    pool: Literal["mean", "median", "max"] = "mean"
    no_answer: JmesPath | None = None
    failed: JmesPath | None = None
    model_version: str = "[model, model_name, model_version, modelVersion]"

    # How often, and for how long.
    max_calls: Annotated[int, Field(ge=0)] | None = None
    requests_per_minute: Annotated[float, Field(gt=0)] | None = None
    at_once: Annotated[int, Field(ge=1, le=64)] = 1
    retries: Annotated[int, Field(ge=0, le=20)] = 4
    backoff: Seconds = 1
    poll_every: Seconds = 2
    timeout: Seconds = 600
    max_age_days: Annotated[float, Field(gt=0)] | None = None

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        if (self.file_field is None) == (self.upload_to is None):
            raise ValueError("say how the video is sent, with either file_field or upload_to")
        if self.file_field and self.fields_as == "json":
            raise ValueError('an upload in file_field is a form, so fields_as cannot be "json"')
        if (self.poll is None) != (self.pending is None):
            raise ValueError("give both poll and pending, which says when to ask again")
        if self.upload_to and not self.poll:
            raise ValueError("after an upload to upload_to, say where to poll for the answer")
        if self.weights:
            raise ValueError("a service has no weights; to mark a new model, set version")
        for place in PLACEHOLDER.findall(self.poll or ""):
            _validate_jmespath(place)
        _validate_jmespath(self.model_version or "model")
        return self

    @property
    def host(self) -> str:
        return parse_host(self.url)

    def recipes(self, name: str, folder: Path) -> dict[str, Recipe]:
        """Make a recipe whose key holds what is asked, and not how the reply is read.

        So a mistake in `score` or `scale` is mended from the stored replies, at no cost.
        """
        asked = self.model_dump(mode="json", include={"url", "fields", "file_field", "version"})
        asked["headers"] = {k.lower(): v for k, v in self.headers.items() if not is_secret(k, v)}
        recipe = Recipe(self.identity, self.factory, 1, settings=asked, place={"service": self})
        model = f"the service at {self.host}"
        return {name: replace(recipe, model=model, revision=str(self.version))}

    def hash_setting_variables(self) -> dict[str, str]:
        """Hash the value of each variable that is set and may select a model.

        The recipe's key holds only a variable's name. Credentials are left out, since they change
        while the model stays the same.
        """
        query = parse_qsl(urlsplit(self.url).query)
        return {
            variable: hashlib.sha256(value.encode(errors="replace")).hexdigest()
            for place, text in [*query, *self.headers.items(), *self.fields.items()]
            if isinstance(text, str)
            for variable in _VARIABLE.findall(text)
            if not _is_credential(place, variable)
            and (value := os.environ.get(variable, "").strip())
        }


def get_service(recipe: Recipe) -> HttpDeclaration | None:
    service: HttpDeclaration | None = recipe.place.get("service")
    return service


def parse_host(url: str) -> str:
    """Give the host and port of an address, without any password."""
    try:
        return urlsplit(url).netloc.rpartition("@")[2]
    except ValueError:
        return ""


def is_http_url(url: str) -> bool:
    return bool(re.match(r"https?://", url) and parse_host(url) and urlsplit(url).hostname)


def is_secret(header: str, value: str) -> bool:
    return "${" in value or is_secret_name(header)


def is_secret_name(text: str) -> bool:
    return bool(re.search("auth|key|token|secret|cookie|pass|cred", text, re.IGNORECASE))


def _is_credential(place: str, variable: str) -> bool:
    """Judge by the service's name for the value, and failing that by the user's.

    A name's last word says what it is: `CLIENT_MODEL` is a model, and `MODEL_KEY` is a key.
    """
    for name in (place, variable):
        if re.search("(model|version)s?([-_]?(id|name))?$", name, re.IGNORECASE):
            return False
        if is_secret_name(name) or re.search("user|account|client", name, re.IGNORECASE):
            return True
    return False


HIDDEN = "[hidden]"
MIN_SECRET_LENGTH = 6
"""Shorter values are not redacted: they are no keys, and may well be words in a reply."""

_VARIABLE = re.compile(r"\$\{(\w+)\}")


class Secrets:
    """Fills in keys from the environment, and redacts every key that it has seen."""

    def __init__(self, owner: str) -> None:
        self._owner = owner
        self._forms: set[str] = set()
        self.variables: list[str] = []

    def expand_variables(self, text: str, *, is_key: bool = True) -> str:
        """Put the environment's value in place of each `${NAME}`."""
        return _VARIABLE.sub(lambda found: self._read_variable(found[1], is_key), text)

    def register(self, value: str) -> None:
        if len(value) >= MIN_SECRET_LENGTH:
            escaped = json.dumps(value)[1:-1]
            self._forms |= {value, quote(value), quote_plus(value)}
            self._forms |= {escaped, escaped.replace("/", r"\/")}

    def redact(self, text: str) -> str:
        for form in sorted(self._forms, key=len, reverse=True):
            text = text.replace(form, HIDDEN)
        return text

    def redact_json(self, content: Any) -> Any:
        """Redact keys in strings alone, which leaves a reply's numbers and shape as they are."""
        if isinstance(content, dict):
            return {self.redact(key): self.redact_json(v) for key, v in content.items()}
        if isinstance(content, list):
            return list(map(self.redact_json, content))
        return self.redact(content) if isinstance(content, str) else content

    def _read_variable(self, variable: str, is_key: bool) -> str:
        if not (value := os.environ.get(variable, "").strip()):
            raise DetectorError(
                f"{self._owner} needs the environment variable {variable}, which is not set. Set "
                "it, and run this again."
            )
        if is_key and variable not in self.variables:
            self.variables.append(variable)
            self.register(value)
        return value
