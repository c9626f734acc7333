"""The settings of the `[tool.celery-queue-lint]` table, and their defaults."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from celery_queue_lint.model.findings import Severity
from celery_queue_lint.model.project import CeleryVersion
from celery_queue_lint.model.values import Location

_NONE: Mapping[str, Any] = MappingProxyType({})
_IN_SETTINGS = Location("pyproject.toml", 1)
DEFAULT_BASELINE = ".celery-queue-lint-baseline"


class QueueSettings(NamedTuple):
    latency: float | None = None
    heavy: bool | None = None
    legacy: bool | None = None
    external: bool | None = None


class DeclaredWorker(NamedTuple):
    """A worker that the settings describe, as no launcher that can be followed does."""

    name: str
    command: str
    deployment: str = ""
    replicas: int = 1
    env: Mapping[str, str] = _NONE
    replaces: str = ""
    location: Location = _IN_SETTINGS


class Config(NamedTuple):
    select: tuple[str, ...] | None = None
    extend_select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    per_file_ignores: Mapping[str, tuple[str, ...]] = _NONE
    exclude: tuple[str, ...] | None = None
    extend_exclude: tuple[str, ...] = ()
    baseline: str = DEFAULT_BASELINE
    settings: str = ""
    env: Mapping[str, str] = _NONE
    celery_version: CeleryVersion | None = None
    source_roots: tuple[str, ...] = ()
    queues: Mapping[str, QueueSettings] = _NONE
    latency_tiers: tuple[float, ...] = ()
    min_latency: float = 20
    heavy_time_limit: float = 600
    require_reason: bool = False
    task_decorators: Mapping[str, Mapping[str, object]] = _NONE
    idempotent_decorators: tuple[str, ...] = ("idempotent",)
    deployments: Mapping[str, tuple[str, ...]] = _NONE
    ack_timeout: float | None = None
    celery: Mapping[str, object] | None = None
    workers: tuple[DeclaredWorker, ...] = ()
    fail_on: Severity = Severity.CONVENTION
    severity: Mapping[str, Severity] = _NONE
