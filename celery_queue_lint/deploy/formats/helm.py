"""Helm charts. A chart with its subcharts is one deployment, and so is each further values file."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

from celery_queue_lint.deploy import unread, unseen
from celery_queue_lint.deploy.formats import helm_charts as charts
from celery_queue_lint.deploy.formats import kubernetes
from celery_queue_lint.deploy.formats.helm_charts import Scope, Values
from celery_queue_lint.deploy.go_template import parser
from celery_queue_lint.deploy.go_template.renderer import Renderer
from celery_queue_lint.deploy.launcher_files import DATA_ENDINGS, LauncherFiles
from celery_queue_lint.deploy.purpose import is_for_development, is_for_production, is_sample
from celery_queue_lint.deploy.service import MalformedError, Service
from celery_queue_lint.deploy.yaml_data import as_text, document, load_all
from celery_queue_lint.model.values import HOLE, Location
from celery_queue_lint.text.patterns import lazy_regex

_RELEASE = {"Name": "release", "Namespace": "default", "Service": "Helm", "IsInstall": True}
_OTHER_KIND = lazy_regex(r"(?m)^kind: *(?!Deployment|StatefulSet|DaemonSet|Rollout|Pod\b|List)\w")
_LIST_THAT_MATTERS = lazy_regex(r"\b(?:command|args|env|envFrom):\s*$")


def find(path: str, launchers: LauncherFiles) -> list[str]:
    return [
        root
        for chart in launchers.once(charts.charts, "")
        if path.startswith(f"{charts.folder_of(chart)}templates/")
        or path in (chart, launchers.beside(chart, "values.yaml"))
        or path in (launchers.if_sound(charts.further_values, chart) or ())
        for root in charts.roots_of(chart, launchers)
    ]


def read(path: str, launchers: LauncherFiles) -> Iterator[Service]:
    group = posixpath.dirname(path) or "."
    yield from _Release(path, None, group, launchers).services()
    for other in launchers.once(charts.further_values, path):
        name = posixpath.relpath(f"/{other}", f"/{group}")
        if not is_for_development(name) and not is_sample(other):
            for each in _Release(path, other, other, launchers).services():
                yield replace(each, bases=(group,), replaces_bases=is_for_production(name))


def _parsed(path: str, launchers: LauncherFiles) -> list[parser.Part]:
    return parser.parse(launchers.text(path))


class _Release:
    def __init__(
        self, chart: str, values: str | None, group: str, launchers: LauncherFiles
    ) -> None:
        self.launchers = launchers
        self.group = group
        self.values_path = values
        name = as_text(document(chart, launchers).get("name"))
        self.scopes = charts.scopes(chart, name, charts.values_in(values, launchers), launchers)
        self.definitions: dict[str, list[parser.Part]] = {}
        self.has_gaps = False

    def services(self) -> Iterator[Service]:
        launchers = self.launchers
        templates = [
            (path, scope)
            for scope in self.scopes
            for path in launchers.candidates
            if path.startswith(f"{charts.folder_of(scope.path)}templates/")
        ]
        # A parent's definition replaces its subchart's.
        for path, _ in reversed(templates):
            if re.search(rb"define|block", launchers.files.read(path)):
                try:
                    self.definitions |= parser.definitions(launchers.once(_parsed, path))
                except MalformedError as error:
                    launchers.faults.append(MalformedError(str(error), error.line, path))
        rendered: list[tuple[str, list[kubernetes.Manifest], list[int]]] = []
        for path, scope in filter(self._may_matter, templates):
            try:
                for text, lines in self._render(path, scope):
                    manifests, reason = self._manifests(
                        text, lines, self._lacks_values(path, scope)
                    )
                    rendered.append((path, manifests, lines))
                    self.has_gaps = self.has_gaps or bool(reason)
                    if reason and self._is_for_worker(path, text):
                        yield Service("", Location(path, 1), group=self.group, unread=reason)
            except MalformedError as error:
                if path in launchers.relevant or "containers" in launchers.files.text(path):
                    launchers.faults.append(MalformedError(str(error), error.line, path))
        everything = [each for _, manifests, _ in rendered for each in manifests]
        for path, manifests, lines in rendered:
            for manifest in manifests:
                for each in kubernetes.services(manifest, everything, "", self.group, launchers):
                    at = Location(path, lines[each.location.line - 1])
                    yield replace(each, location=at, name=each.name.removeprefix("release-"))
        yield from self._in_other_charts()

    def _may_matter(self, template: tuple[str, Scope]) -> bool:
        path, text = template[0], self.launchers.files.text(template[0])
        is_helper = posixpath.basename(path).startswith("_") or "/tests/" in path
        is_needed = "containers" in text or kubernetes.SUPPORTING.search(text)
        kinds = re.findall(r"(?m)^kind:.*", text)
        return (
            path.endswith((*DATA_ENDINGS, ".tpl"))
            and not is_helper
            and bool(is_needed or not kinds or not all(map(_OTHER_KIND.match, kinds)))
        )

    def _render(self, path: str, scope: Scope) -> Iterator[tuple[str, list[int]]]:
        """Once, or twice if a condition could not be decided: as true, then as false."""
        about = {
            k[:1].upper() + k[1:]: v
            for k, v in charts.values_in(scope.path, self.launchers).items()
        }
        context = {
            "Values": scope.values,
            "Chart": about | {"Name": scope.name},
            "Release": _RELEASE,
            **dict.fromkeys(("Capabilities", "Files", "Template", "Subcharts"), HOLE),
        }
        for guess in (True, False):
            renderer, parts = Renderer(self.definitions, guess), self.launchers.once(_parsed, path)
            text, lines = renderer.render(parts, context)
            if not self._lacks_values(path, scope) and not _is_yaml(text):
                # The chart may be meant for use with values that it does not have.
                text, lines = Renderer(self.definitions, guess, HOLE).render(parts, context)
            yield text, lines
            if not renderer.guessed:
                return

    def _lacks_values(self, path: str, scope: Scope) -> bool:
        """A chart with no `values.yaml` is not meant to render without a values file."""
        has_values = self.values_path or self.launchers.beside(scope.path, "values.yaml")
        return not has_values and b".Values" in self.launchers.files.read(path)

    def _manifests(
        self, text: str, lines: list[int], lacks_values: bool
    ) -> tuple[list[kubernetes.Manifest], str]:
        """What a template gives, and the reason if that is not all."""
        reason = "its text comes from a template function or a chart that is not read"
        try:
            manifests = kubernetes.manifests_in(_loaded(text))
        except MalformedError as error:
            if HOLE in text:
                return [], reason
            if lacks_values:
                return [], "its chart has no `values.yaml`, and does not render without values"
            values = f"`{self.values_path}`" if self.values_path else "the default values"
            line = lines[min(error.line, len(lines)) - 1]
            raise MalformedError(f"with {values} it renders to {error}", line) from error
        return manifests, reason if HOLE in text and not manifests else ""

    def _is_for_worker(self, path: str, text: str) -> bool:
        is_named = unseen.suggests_worker(posixpath.basename(path))
        is_workload = "containers" in text or "kind:" not in text
        return is_workload and (is_named or ("celery" in text and "worker" in text))

    def _in_other_charts(self) -> Iterator[Service]:
        """Commands among the values that go to templates which are not in the project."""
        launchers = self.launchers
        for scope in self.scopes:
            handed: list[Values] = [
                scope.values.get(name, {})
                for name, path, entry in launchers.once(charts.dependencies, scope.path)
                if not path and charts.is_enabled(entry, scope.values)
            ]
            if unread.worker_in(str(scope.values if self.has_gaps else handed)) is None:
                continue
            reason = "these values give a worker's command to a chart that is not in the project"
            for path in filter(
                None, (self.values_path, launchers.beside(scope.path, "values.yaml"))
            ):
                if line := unread.worker_in(launchers.files.text(path)):
                    yield Service("", Location(path, line), group=self.group, unread=reason)
                    break


def _is_yaml(text: str) -> bool:
    try:
        _loaded(text)
    except MalformedError:
        return False
    return True


@lru_cache(maxsize=1)
def _loaded(text: str) -> list[Any]:
    return load_all(_with_unknown_lines_placed(text))


def _with_unknown_lines_placed(text: str) -> str:
    """A line that is wholly unknown, such as another chart's labels, is not valid YAML.

    Among a container's words or variables it becomes an unknown item. Elsewhere it has no bearing.
    """
    lines = text.split("\n")
    for number, line in enumerate(lines):
        if HOLE not in line or line.strip(f" {HOLE}"):
            continue
        depth = line.index(HOLE)
        parents = (
            each
            for each in reversed(lines[:number])
            if each.strip() and (each[:depth].strip() or not each[depth:].startswith(("-", " ")))
        )
        parent = next(parents, "")
        if _LIST_THAT_MATTERS.search(parent):
            lines[number] = f"{line[:depth]}- {HOLE}"
        elif not re.search(r"[|>][-+]?\s*$", parent):
            lines[number] = ""
    return "\n".join(lines)
