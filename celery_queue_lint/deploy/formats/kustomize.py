"""Kustomizations. Each is one deployment, with its resources as its patches leave them."""

import posixpath
import re
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any

from celery_queue_lint.deploy import unread, unseen
from celery_queue_lint.deploy.formats import kubernetes
from celery_queue_lint.deploy.formats.kubernetes import Manifest
from celery_queue_lint.deploy.formats.kustomize_patches import json_patch, strategic_merge
from celery_queue_lint.deploy.launcher_files import LauncherFiles
from celery_queue_lint.deploy.service import MalformedError, Service
from celery_queue_lint.deploy.yaml_data import (
    as_list,
    as_mapping,
    as_text,
    dig,
    document,
    documents,
    load_all,
    mappings,
    place_of,
)
from celery_queue_lint.model.values import HOLE
from celery_queue_lint.text.patterns import lazy_regex

_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
_RESOURCES = ("resources", "bases", "components")
_PATCHES = ("patchesStrategicMerge", "patches", "patchesJson6902")
_SHAPES_WORKER = lazy_regex(r"\b(?:command|args|replicas)\b|QUEUE|CELERY_WORKER_")


@dataclass
class _Resource:
    """`names` are those that it has had, as prefixes and suffixes were added."""

    manifest: Manifest
    names: list[str]
    others: list["_Resource"] = field(default_factory=list)


def find(path: str, launchers: LauncherFiles) -> list[str]:
    listed = launchers.once(_listed, "")
    found, pending = [path] * (path in listed), [path]
    while pending:
        part = pending.pop()
        users = [each for each in listed if part in listed[each] and each not in found]
        found += users
        pending += users
    # What a folder further up lists is only a part of that folder's deployment.
    whole = [
        each
        for each in found
        if not any(each in listed[other] and _is_below(each, other) for other in found)
    ]
    return whole or found


def _is_below(path: str, kustomization: str) -> bool:
    return path.startswith(kustomization.removesuffix(posixpath.basename(kustomization)))


def _listed(_: str, launchers: LauncherFiles) -> dict[str, list[str]]:
    """Each kustomization with the files that it names as resources or patches."""
    return {
        path: [
            found
            for key in (*_RESOURCES, *_PATCHES)
            for entry in as_list(dig(launchers.if_sound(document, path), key))
            if (found := _file(as_text(dig(entry, "path") or entry), path, launchers))
        ]
        for path in launchers.candidates
        if posixpath.basename(path) in _NAMES
    }


def _file(name: str, path: str, launchers: LauncherFiles) -> str | None:
    names = (name, *(posixpath.join(name, each) for each in _NAMES))
    return next(filter(None, (launchers.beside(path, each) for each in names)), None)


def read(path: str, launchers: LauncherFiles) -> Iterator[Service]:
    if document(path, launchers).get("kind") == "Component":
        return
    build = _Build(launchers)
    resources = build.run(path, [], ())
    group = posixpath.dirname(path) or "."
    bases = tuple(posixpath.dirname(e) or "." for e in build.entered if not _is_below(e, path))
    services = [Service("", place_of(at, path), group=group, unread=why) for at, why in build.gaps]
    for each in resources:
        twins = [
            other
            for other in resources
            if other.others is not each.others
            and other.names[0] == each.names[0]
            and other.manifest.get("kind") == each.manifest.get("kind")
        ]
        near = [other.manifest for other in (*each.others * bool(twins), *resources)]
        for service in kubernetes.services(each.manifest, near, path, group, launchers):
            name = service.name.replace(each.names[0], each.names[-1], 1) if twins else service.name
            services.append(replace(service, name=name))
    for service in services:
        yield replace(service, bases=bases, replaces_bases=True)


class _Build:
    """`gaps` are the entries that may shape a worker and are not followed, each with the reason."""

    def __init__(self, launchers: LauncherFiles) -> None:
        self.launchers = launchers
        self.entered: list[str] = []
        self.gaps: list[tuple[object, str]] = []

    def run(self, path: str, resources: list[_Resource], above: tuple[str, ...]) -> list[_Resource]:
        if path in above:
            raise MalformedError("it lists itself as a resource", 1, path)
        self.entered.append(path)
        given = document(path, self.launchers)
        for name in (*as_list(given.get("resources")), *as_list(given.get("bases"))):
            resources += self._resources(as_text(name), path, above)
        for kind, key in (("ConfigMap", "configMapGenerator"), ("Secret", "secretGenerator")):
            for entry in mappings(given.get(key)):
                self._generate(kind, entry, path, resources)
        for name in as_list(given.get("components")):
            if component := _file(as_text(name), path, self.launchers):
                resources = self.run(component, resources, (*above, path))
        for entry in (each for key in _PATCHES for each in as_list(given.get(key))):
            self._patch(entry, path, resources)
        for entry in mappings(given.get("replicas")):
            for each in resources:
                if entry.get("name") in each.names and kubernetes.containers_of(each.manifest):
                    each.manifest["spec"]["replicas"] = entry.get("count")
        for key in ("replacements", "transformers", "helmCharts"):
            for entry in as_list(given.get(key)):
                other = _file(as_text(dig(entry, "path") or entry), path, self.launchers)
                text = self.launchers.text(other) if other else str(entry)
                if unread.worker_in(text) if key == "helmCharts" else _SHAPES_WORKER.search(text):
                    self.gaps.append((entry, f"Kustomize's `{key}` are not followed"))
        resources = [each for each in resources if each.manifest]
        prefix, suffix = (as_text(given.get(key)) for key in ("namePrefix", "nameSuffix"))
        for each in resources if prefix or suffix else ():
            each.names.append(prefix + each.names[-1] + suffix)
            each.others = each.others or resources
        return resources

    def _resources(self, name: str, path: str, above: tuple[str, ...]) -> list[_Resource]:
        other = _file(name, path, self.launchers)
        if other and posixpath.basename(other) in _NAMES:
            return self.run(other, [], (*above, path))
        if not other and unseen.suggests_worker(name):
            self.gaps.append((name, f"`{name}` is not in the project"))
        loaded = kubernetes.manifests_in(documents(other, self.launchers)) if other else []
        return [_Resource(deepcopy(e), [as_text(dig(e, "metadata", "name"))]) for e in loaded]

    def _generate(self, kind: str, entry: Manifest, path: str, resources: list[_Resource]) -> None:
        name = as_text(entry.get("name"))
        sources = [self.launchers.beside(path, as_text(e)) for e in as_list(entry.get("envs"))]
        data: dict[str, Any] = {}
        for source in filter(None, sources):
            data |= self.launchers.variables_in(source)
        for key, _, value in (as_text(e).partition("=") for e in as_list(entry.get("literals"))):
            data[key] = value.strip("\"'")
        old = next(
            (e for e in resources if e.manifest.get("kind") == kind and name in e.names), None
        )
        if old is None:
            resources.append(old := _Resource({"kind": kind, "metadata": {"name": name}}, [name]))
        key = "data" if kind == "ConfigMap" else "stringData"
        kept = as_mapping(old.manifest.get(key)) if entry.get("behavior") == "merge" else {}
        old.manifest[key] = kept | data
        if not all(sources):
            old.manifest = {}  # Whoever refers to it gets unknown variables.

    def _patch(self, entry: Any, path: str, resources: list[_Resource]) -> None:
        source = as_text(dig(entry, "path") or dig(entry, "patch") or entry)
        if other := _file(source, path, self.launchers):
            patches = documents(other, self.launchers)
        elif dig(entry, "patch") or "\n" in source:
            patches = load_all("\n" * place_of(source, path).line + source, path)
        else:
            self.gaps.append((source, f"the patch `{source}` is not in the project"))
            return
        for patch in filter(None, patches):
            name = re.escape(as_text(dig(patch, "metadata", "name")))
            target = as_mapping(dig(entry, "target")) or {"kind": dig(patch, "kind"), "name": name}
            for each in (e for e in resources if e.manifest and _is_target(e, target, path)):
                if isinstance(patch, list):
                    json_patch(each.manifest, deepcopy(patch), path)
                else:
                    body = {k: v for k, v in as_mapping(patch).items() if k != "metadata"}
                    each.manifest = strategic_merge(each.manifest, deepcopy(body)) or {}


def _is_target(resource: _Resource, target: dict[str, Any], path: str) -> bool:
    kind, name = (as_text(target.get(key)) or ".*" for key in ("kind", "name"))
    for key in ("label", "annotation"):
        given = as_mapping(dig(resource.manifest, "metadata", f"{key}s"))
        terms = re.findall(r"(?:[^,(]|\([^)]*\))+", as_text(target.get(f"{key}Selector")))
        if not all(_selects(term, given) for term in terms):
            return False
    try:
        is_named = any(re.fullmatch(name, each) for each in resource.names)
        return is_named and bool(re.fullmatch(kind, as_text(resource.manifest.get("kind"))))
    except re.error as error:
        raise MalformedError(
            f"invalid pattern: {error}", place_of(target, path).line, path
        ) from error


def _selects(term: str, labels: dict[str, Any]) -> bool:
    """`a=b`, `a!=b`, `a in (b,c)`, `a notin (b)`, `a` or `!a`."""
    key, *values = [w for w in re.findall(r"[\w./-]+", term) if w not in ("in", "notin")] or [HOLE]
    is_negated = "!" in term or " notin " in term
    return (labels.get(key) in values if values else key in labels) != is_negated
