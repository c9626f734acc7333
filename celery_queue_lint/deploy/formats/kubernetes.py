"""Kubernetes manifests. One folder is one deployment, and its ConfigMaps serve all of it."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any

from celery_queue_lint import limits
from celery_queue_lint.deploy import images, unseen
from celery_queue_lint.deploy.launch import count_in
from celery_queue_lint.deploy.launcher_files import DATA_ENDINGS, LauncherFiles
from celery_queue_lint.deploy.service import Service
from celery_queue_lint.deploy.yaml_data import (
    Items,
    Text,
    as_list,
    as_mapping,
    as_text,
    dig,
    documents,
    holding,
    mappings,
    place_of,
)
from celery_queue_lint.model.values import HOLE
from celery_queue_lint.text.patterns import lazy_regex

Manifest = dict[str, Any]
SUPPORTING = lazy_regex(r"ConfigMap|Secret|scaleTargetRef")
_PARAMETER = lazy_regex(r"\$\{\{?(\w+)\}\}?")
_REFERENCE = lazy_regex(r"\$(?:(?P<dollar>\$)|\((?P<name>[A-Za-z_][\w.-]*)\))")
find = holding("containers", lambda each: any(map(containers_of, manifests_in(each))))


def read(path: str, launchers: LauncherFiles) -> Iterator[Service]:
    folder = posixpath.dirname(path)
    others = launchers.once(_supporting, folder)
    for manifest in manifests_in(documents(path, launchers)):
        yield from services(manifest, others, path, folder or ".", launchers)


def _supporting(folder: str, launchers: LauncherFiles) -> list[Manifest]:
    return [
        manifest
        for path in launchers.candidates
        if posixpath.dirname(path) == folder and path.endswith(DATA_ENDINGS)
        if SUPPORTING.search(launchers.files.text(path))
        for manifest in manifests_in(launchers.if_sound(documents, path))
    ]


def manifests_in(loaded: object) -> list[Manifest]:
    return [
        each
        for document in map(with_parameters, mappings(loaded))
        for each in mappings(document.get("items") or document.get("objects")) or [document]
    ]


def with_parameters(document: Manifest) -> Manifest:
    """An OpenShift template, with the defaults of its parameters filled in."""
    given = mappings(document.get("parameters")) if document.get("kind") == "Template" else []
    defaults = {as_text(each.get("name")): as_text(each.get("value", HOLE)) for each in given}

    def filled(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: filled(each) for key, each in value.items()}
        if not isinstance(value, Text | Items):
            return value
        result = (
            Items(map(filled, value))
            if isinstance(value, list)
            else Text(_PARAMETER.sub(lambda found: defaults.get(found[1], found[0]), value))
        )
        result.at = value.at
        return result

    return as_mapping(filled(document)) if defaults else document


def containers_of(manifest: Manifest) -> list[Manifest]:
    spec = manifest.get("spec")
    # A CronJob, and KEDA's ScaledJob, hold a job's.
    spec = dig(spec, "jobTemplate", "spec") or dig(spec, "jobTargetRef") or spec
    return mappings(dig(dig(spec, "template", "spec") or spec, "containers"))


def services(
    manifest: Manifest, others: list[Manifest], path: str, group: str, launchers: LauncherFiles
) -> Iterator[Service]:
    containers = containers_of(manifest)
    name = as_text(dig(manifest, "metadata", "name"))
    for container in containers:
        env, hidden = _environment(container, others)
        command, arguments = (
            tuple(_substitute(as_text(word), env) for word in as_list(container.get(key)))
            for key in ("command", "args")
        )
        own, reference = as_text(container.get("name")), as_text(container.get("image"))
        label = name if len(containers) == 1 and name else f"{name}/{own}"
        fallback = (HOLE, *arguments) if "".join(arguments).startswith("-") else arguments
        service = Service(
            command=(),
            location=place_of(container.get("command") or container.get("args") or own, path),
            name=label.replace(HOLE, "").strip("-/"),
            group=group,
            env=env,
            sealed=True,
            hidden_env=hidden,
            replicas=_replicas(manifest, name, others, launchers),
            fallback=() if command else fallback,
            # A hook may stop the worker before the signal is sent.
            is_first_process=not dig(container, "lifecycle", "preStop"),
        )
        # Another product's agent may run beside a worker, under the same name.
        is_ours = container.get("image") == containers[0].get("image") or any(
            re.search(r"celery|work|beat|\.(?:sh|py)\b", word) for word in (*command, *arguments)
        )
        if (
            ((command or arguments) and is_ours)
            or container is containers[0]
            or unseen.suggests_worker(own)
        ):
            yield from images.run_named(service, reference, command or None, arguments, launchers)


def _substitute(word: str, env: dict[str, str]) -> str:
    """`$(NAME)` is Kubernetes' own; `$(command)` is left for the shell."""

    def substitute(found: re.Match[str]) -> str:
        name = found["name"]
        return found["dollar"] or env.get(name, HOLE if name.isupper() else found[0])

    result = _REFERENCE.sub(substitute, word)
    return result if len(result) <= limits.TEXT_LENGTH else HOLE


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
    hidden = HOLE in (*as_list(container.get("env")), *as_list(container.get("envFrom")))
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


def _replicas(
    manifest: Manifest, name: str, others: list[Manifest], launchers: LauncherFiles
) -> int | None:
    for other in others:
        if name and dig(other, "spec", "scaleTargetRef", "name") == name:
            return count_in(
                dig(other, "spec", "maxReplicas") or dig(other, "spec", "maxReplicaCount")
            )
    replicas = count_in(dig(manifest, "spec", "replicas") or "1")
    # An autoscaler that is kept in another folder may raise it from nothing.
    elsewhere = (launchers.files.text(path) for path in launchers.candidates)
    if replicas == 0 and any("scaleTargetRef" in text and name in text for text in elsewhere):
        return None
    return replicas
