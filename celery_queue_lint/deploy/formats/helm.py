"""Helm charts, rendered with their default values. One chart is one deployment."""

import posixpath
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from celery_queue_lint.deploy.formats import kubernetes
from celery_queue_lint.deploy.go_template import parser as go_template
from celery_queue_lint.deploy.go_template.functions import typed
from celery_queue_lint.deploy.go_template.parser import Literal, Part
from celery_queue_lint.deploy.go_template.renderer import Renderer
from celery_queue_lint.deploy.launcher_files import LauncherFiles
from celery_queue_lint.deploy.service import MalformedError, Service
from celery_queue_lint.deploy.yaml_data import as_mapping, load_all
from celery_queue_lint.model.values import HOLE, Location


class Chart:
    """`path` is the chart's Chart.yaml."""

    def __init__(self, path: str, launchers: LauncherFiles) -> None:
        self.launchers = launchers
        self.folder = posixpath.dirname(path)
        self.values_path = launchers.beside(path, "values.yaml")
        prefix = posixpath.join(self.folder, "templates/")
        self.templates = [each for each in launchers.candidates if each.startswith(prefix)]
        self._path = path
        self._definitions: dict[str, list[Part]] = {}
        self._supporting: list[kubernetes.Manifest] = []
        self._values: dict[str, Any] = {}
        self._about: dict[str, Any] = {}

    def load_values(self) -> None:
        self._values = self._data(self.values_path) if self.values_path else {}

    def prepare(self) -> None:
        with suppress(MalformedError):
            self._about = {k[:1].upper() + k[1:]: v for k, v in self._data(self._path).items()}
        for path in self.templates:
            with suppress(MalformedError):
                for part in (
                    go_template.parse(self.launchers.text(path))
                    if b"define" in self.launchers.files.read(path)
                    else ()
                ):
                    name = (
                        part.pipeline[0][0] if part.kind == "define" and part.pipeline[0] else None
                    )
                    if isinstance(name, Literal):
                        self._definitions[str(name.value)] = part.body
        for path in self.templates:
            with suppress(MalformedError):
                if kubernetes.SUPPORTING.search(self.launchers.text(path)):
                    self._supporting += kubernetes.manifests_in(next(self._render(path))[0])

    def _data(self, path: str) -> dict[str, Any]:
        return as_mapping(typed(next(iter(load_all(self.launchers.text(path))), None)))

    def _render(self, path: str) -> Iterator[tuple[str, list[int]]]:
        """Once, or twice if a condition could not be decided: as true, then as false."""
        parts = go_template.parse(self.launchers.text(path))
        context = {
            "Values": self._values,
            "Chart": self._about,
            "Release": {
                "Name": "release",
                "Namespace": "default",
                "Service": "Helm",
                "IsInstall": True,
            },
            **dict.fromkeys(("Capabilities", "Files", "Template", "Subcharts"), HOLE),
        }
        for guess in (True, False):
            renderer = Renderer(self._definitions, guess)
            text, lines = renderer.render(parts, context)
            # Output that is wholly unknown, such as another chart's labels, is not valid YAML.
            yield (
                "\n".join("" if line.strip() == HOLE else line for line in text.split("\n")),
                lines,
            )
            if not renderer.guessed:
                return

    def read(self, path: str, launchers: LauncherFiles) -> Iterator[Service]:
        for text, lines in self._render(path):
            try:
                manifests = kubernetes.manifests_in(text)
            except MalformedError as error:
                line = lines[min(error.line, len(lines)) - 1]
                if HOLE not in text:
                    raise MalformedError(
                        f"with the default values it renders to {error}", line
                    ) from error
                if self._mentions_worker(text):
                    yield Service(
                        ("celery", "worker", HOLE), Location(path, line), group=self.folder or "."
                    )
                continue
            for manifest in manifests:
                for each in kubernetes.services(
                    manifest, self._supporting, path, self.folder or ".", launchers, False
                ):
                    at = Location(path, lines[each.location.line - 1])
                    yield replace(each, location=at, name=each.name.removeprefix("release-"))

    def _mentions_worker(self, text: str) -> bool:
        return "celery" in text and "worker" in text and "containers" in text
