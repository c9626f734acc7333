"""The two kinds of patch that Kustomize applies to a manifest."""

from typing import Any

from celery_queue_lint.deploy.service import MalformedError
from celery_queue_lint.deploy.yaml_data import as_mapping, as_text, dig, mappings, place_of

_MERGED_BY_NAME = ("containers", "env")


def strategic_merge(base: Any, patch: Any, key: str = "") -> Any:
    """None is a value that the patch deletes."""
    if isinstance(patch, dict):
        directive = patch.get("$patch")
        result = {} if directive == "replace" else dict(as_mapping(base))
        for name, value in patch.items():
            result[name] = strategic_merge(result.get(name), value, name)
        kept = {k: v for k, v in result.items() if v is not None and k != "$patch"}
        return None if directive == "delete" else kept
    if key not in _MERGED_BY_NAME or not isinstance(patch, list):
        return patch
    is_replaced = {"$patch": "replace"} in patch
    old = {} if is_replaced else {as_text(each.get("name")): each for each in mappings(base)}
    # The patch's entries come first, which a later JSON patch's index can tell.
    new = [
        strategic_merge(old.pop(as_text(e["name"]), None), e)
        for e in mappings(patch)
        if "name" in e
    ]
    return [each for each in (*new, *old.values()) if each]


def json_patch(manifest: dict[str, Any], operations: list[Any], path: str) -> None:
    for each in mappings(operations):
        verb, value = each.get("op"), each.get("value")
        try:
            if verb in ("move", "copy"):
                holder, key = _spot(manifest, each.get("from"))
                value = holder.pop(key) if verb == "move" else holder[key]
            holder, key = _spot(manifest, each.get("path"))
            if verb == "remove":
                del holder[key]
            elif isinstance(holder, list) and verb in ("add", "move", "copy"):
                holder.insert(key, value)
            elif verb != "test":
                holder[key] = value
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            # Labels and annotations may come from parts of a kustomization that are not applied.
            if "/metadata/" not in as_text(each.get("path")):
                at, name = place_of(each, path), dig(manifest, "metadata", "name")
                reason = f"a patch names `{each.get('path')}`, which `{name}` does not have"
                raise MalformedError(reason, at.line, at.path) from error


def _spot(holder: Any, pointer: object) -> tuple[Any, Any]:
    key: Any = None
    for number, step in enumerate(as_text(pointer).split("/")[1:]):
        holder = holder[key] if number else holder
        key = step.replace("~1", "/").replace("~0", "~")
        if isinstance(holder, list):
            key = len(holder) if key == "-" else int(key)
    return holder, key
