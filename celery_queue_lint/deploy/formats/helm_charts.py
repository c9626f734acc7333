"""Helm charts: which there are, how they nest, and the values that each gets."""

import posixpath
from collections.abc import Iterator
from copy import deepcopy
from typing import Any, NamedTuple

from celery_queue_lint.deploy.go_template.functions import typed
from celery_queue_lint.deploy.launcher_files import LauncherFiles
from celery_queue_lint.deploy.service import MalformedError
from celery_queue_lint.deploy.yaml_data import as_list, as_mapping, as_text, dig, document, mappings

Values = dict[str, Any]


class Scope(NamedTuple):
    """A chart as one release uses it. `path` is its Chart.yaml."""

    path: str
    name: str
    values: Values


class Dependency(NamedTuple):
    """`path` is None for a chart that is not in the project, or only as an archive."""

    name: str
    path: str | None
    entry: dict[str, Any]


def charts(_: str, launchers: LauncherFiles) -> list[str]:
    return [path for path in launchers.candidates if posixpath.basename(path) == "Chart.yaml"]


def folder_of(chart: str) -> str:
    return chart.removesuffix("Chart.yaml")


def values_in(path: str | None, launchers: LauncherFiles) -> Values:
    return as_mapping(typed(document(path, launchers))) if path else {}


def defaults(chart: str, launchers: LauncherFiles) -> Values:
    return values_in(launchers.beside(chart, "values.yaml"), launchers)


def dependencies(chart: str, launchers: LauncherFiles) -> list[Dependency]:
    lists = filter(None, (chart, launchers.beside(chart, "requirements.yaml")))
    entries = [e for path in lists for e in mappings(document(path, launchers).get("dependencies"))]
    inside = {
        as_text(document(other, launchers).get("name")): other
        for other in launchers.once(charts, "")
        if posixpath.dirname(posixpath.dirname(other)) == f"{folder_of(chart)}charts"
    }
    listed = [entry.get("name") for entry in entries]
    found = []
    for entry in (*entries, *({"name": name} for name in inside if name not in listed)):
        name, source = as_text(entry.get("name")), as_text(entry.get("repository"))
        local = (
            launchers.beside(chart, f"{source[7:]}/Chart.yaml")
            if source.startswith("file://")
            else None
        )
        found.append(
            Dependency(as_text(entry.get("alias")) or name, inside.get(name, local), entry)
        )
    return found


def overlaid(base: Values, over: Values, *, keeps_nulls: bool = False) -> Values:
    """A null takes a key away, unless it is kept to do so in a subchart."""
    result = dict(base)
    for key, value in over.items():
        if value is None and key in base and not keeps_nulls:
            del result[key]
        elif isinstance(value, dict) and isinstance(base.get(key), dict):
            result[key] = overlaid(base[key], value, keeps_nulls=keeps_nulls)
        else:
            result[key] = value
    return result


def scopes(
    chart: str, name: str, given: Values, launchers: LauncherFiles, above: tuple[str, ...] = ()
) -> list[Scope]:
    """A chart and its enabled subcharts. A parent's values win, and it sees its subcharts' too."""
    if chart in above:
        raise MalformedError("it depends on itself", 1, chart)
    values = deepcopy(overlaid(launchers.once(defaults, chart), given))
    handed = overlaid(launchers.once(defaults, chart), given, keeps_nulls=True)
    found = [Scope(chart, name, values)]
    for key, path, entry in launchers.once(dependencies, chart):
        if path:
            own = as_mapping(handed.get(key))
            shared = overlaid(as_mapping(own.get("global")), as_mapping(values.get("global")))
            inner = scopes(path, key, own | {"global": shared}, launchers, (*above, chart))
            values[key] = inner[0].values
            found += inner if is_enabled(entry, values) else []
    return found


def is_enabled(entry: dict[str, Any], values: Values) -> bool:
    conditions = as_text(entry.get("condition")).replace(" ", "").split(",")
    decided = (dig(values, *each.split(".")) for each in conditions)
    tags = [dig(values, "tags", as_text(tag)) for tag in as_list(entry.get("tags"))]
    return next((e for e in decided if isinstance(e, bool)), True in tags or False not in tags)


def roots_of(chart: str, launchers: LauncherFiles) -> Iterator[str]:
    """The charts that install this one; itself if no other does."""
    pending, seen = [chart], {chart}
    while pending:
        each = pending.pop()
        parents = {
            other
            for other in launchers.once(charts, "")
            if each in (d.path for d in launchers.if_sound(dependencies, other) or ())
        }
        if parents <= seen:
            yield each
        pending += sorted(parents - seen)
        seen |= parents


def further_values(chart: str, launchers: LauncherFiles) -> list[str]:
    """Files for `--values`: they lie in the chart or have that word, and set the chart's keys."""
    folder = folder_of(chart)
    others = tuple(
        folder_of(c) for c in launchers.once(charts, "") if not chart.startswith(folder_of(c))
    )
    own = (f"{folder}values.yaml", *(f"{folder}{name}/" for name in ("templates", "crds")))
    keys = {
        *launchers.once(defaults, chart),
        *(d.name for d in launchers.once(dependencies, chart)),
    }
    found = []
    for path in launchers.candidates:
        is_inside, is_named = bool(folder) and path.startswith(folder), "values" in path.lower()
        if not path.endswith((".yaml", ".yml")) or path.startswith((*own, *others)):
            continue
        is_plain = is_inside and b"{{" not in launchers.files.read(path)
        given = set(launchers.if_sound(document, path) or ()) if is_plain or is_named else set()
        needed = 1 if is_inside and is_named else len(given) // 2 + 1
        if len(given & keys) >= needed and given.isdisjoint(("apiVersion", "kind")):
            found.append(path)
    return found
