"""Kubernetes manifests. One folder is one deployment, and its ConfigMaps serve all of it."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from celery_queue_lint import limits
from celery_queue_lint.deploy import unseen
from celery_queue_lint.deploy.formats import dockerfile
from celery_queue_lint.deploy.launch import count_in
from celery_queue_lint.deploy.launcher_files import LauncherFiles
from celery_queue_lint.deploy.service import MalformedError, Service
from celery_queue_lint.deploy.yaml_data import (
    as_list,
    as_mapping,
    as_text,
    dig,
    load_all,
    mappings,
    place_of,
)
from celery_queue_lint.model.values import HOLE

Manifest = dict[str, Any]
SUPPORTING = re.compile(r"kind:\s*[\"']?(?:ConfigMap|Secret|HorizontalPodAutoscaler|ScaledObject)")


def read(path: str, launchers: LauncherFiles) -> Iterator[Service]:
    folder = posixpath.dirname(path)
    others = launchers.once(_supporting, folder)
    is_overlay = "../" in _kustomization(folder, launchers)
    for manifest in manifests_in(launchers.text(path)):
        yield from services(
            manifest, others, path, _whole(folder, launchers) or ".", launchers, is_overlay
        )


def _supporting(folder: str, launchers: LauncherFiles) -> list[Manifest]:
    found: list[Manifest] = []
    for path in launchers.candidates:
        is_inside = posixpath.dirname(path) == folder and path.endswith((".yaml", ".yml"))
        with suppress(MalformedError):
            if is_inside and SUPPORTING.search(launchers.text(path)):
                found += manifests_in(launchers.text(path))
    return found


def _kustomization(folder: str, launchers: LauncherFiles) -> str:
    paths = (
        launchers.beside(posixpath.join(folder, "x"), f"kustomization.{e}") for e in ("yaml", "yml")
    )
    return "".join(launchers.text(path) for path in paths if path)


def _whole(folder: str, launchers: LauncherFiles) -> str:
    """The outermost folder whose kustomization lists this one as a resource."""
    parent, name = posixpath.split(folder)
    listed = re.search(
        rf"(?m)^\s*- +(?:\./)?{re.escape(name)}(?:/|$)", _kustomization(parent, launchers)
    )
    return _whole(parent, launchers) if name and listed else folder


def manifests_in(text: str) -> list[Manifest]:
    documents = mappings(load_all(text))
    return [
        each
        for document in documents
        for each in mappings(document.get("items") or document.get("objects")) or [document]
    ]


def services(
    manifest: Manifest,
    others: list[Manifest],
    path: str,
    group: str,
    launchers: LauncherFiles,
    partial: bool,
) -> Iterator[Service]:
    spec = dig(manifest, "spec", "jobTemplate", "spec") or manifest.get("spec")
    containers = mappings(dig(dig(spec, "template", "spec") or spec, "containers"))
    name = as_text(dig(manifest, "metadata", "name"))
    for container in containers:
        env, hidden = _environment(container, others)
        command, arguments = (
            tuple(_substitute(as_text(word), env) for word in as_list(container.get(key)))
            for key in ("command", "args")
        )
        own, reference = as_text(container.get("name")), as_text(container.get("image"))
        image = dockerfile.presumed_image(launchers, reference)
        label = name if len(containers) == 1 and name else f"{name}/{own}"
        fallback = (HOLE, *arguments) if "".join(arguments).startswith("-") else arguments
        service = Service(
            command=(*(command or image.entrypoint), *arguments),
            location=place_of(container.get("command") or container.get("args") or own, path),
            name=label.replace(HOLE, "").strip("-/"),
            group=group,
            env=env,
            sealed=True,
            hidden_env=hidden,
            replicas=_replicas(manifest, name, others),
            copies=image.copies,
            fallback=() if command else fallback,
            partial=partial,
        )
        if command or arguments:
            yield service
        elif container is containers[0] or unseen.suggests_worker(own):
            yield from unseen.by_image(service, reference, launchers)


def _substitute(word: str, env: dict[str, str]) -> str:
    """`$(NAME)` is Kubernetes' own; `$(command ...)` is left for the shell."""
    return re.sub(r"\$\(([A-Z_][A-Z\d_]*)\)", lambda found: env.get(found[1], HOLE), word)[
        : limits.TEXT_LENGTH
    ]


def _data(reference: object, kind: str, others: list[Manifest]) -> dict[str, str] | None:
    for other in others:
        if other.get("kind") == kind and dig(other, "metadata", "name") == dig(reference, "name"):
            data = {
                k: as_text(v) if kind == "ConfigMap" else HOLE
                for k, v in as_mapping(other.get("data")).items()
            }
            return data | {k: as_text(v) for k, v in as_mapping(other.get("stringData")).items()}
    return None


def _environment(container: Manifest, others: list[Manifest]) -> tuple[dict[str, str], bool]:
    env: dict[str, str] = {}
    hidden = False
    for source in mappings(container.get("envFrom")):
        kind, key = (
            ("ConfigMap", "configMapRef") if "configMapRef" in source else ("Secret", "secretRef")
        )
        data = _data(source.get(key), kind, others)
        hidden = hidden or data is None
        env |= {as_text(source.get("prefix")) + name: value for name, value in (data or {}).items()}
    for variable in mappings(container.get("env")):
        value = _substitute(as_text(variable.get("value")), env)
        if "valueFrom" in variable:
            reference = dig(variable, "valueFrom", "configMapKeyRef")
            data = _data(reference, "ConfigMap", others) if reference else None
            value = (data or {}).get(as_text(dig(reference, "key")), HOLE)
        env[as_text(variable.get("name"))] = value
    return env, hidden


def _replicas(manifest: Manifest, name: str, others: list[Manifest]) -> int | None:
    for other in others:
        if name and dig(other, "spec", "scaleTargetRef", "name") == name:
            return count_in(
                dig(other, "spec", "maxReplicas") or dig(other, "spec", "maxReplicaCount")
            )
    return count_in(dig(manifest, "spec", "replicas") or "1")
