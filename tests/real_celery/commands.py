"""What the linter and Celery make of a worker's command line, in one comparable shape."""

REFUSED = "refused"
_POOL_MODULES = {"prefork": "prefork", "processes": "prefork", "solo": "solo", "threads": "thread"}


def _names(text):
    return text.split(",")


def _autoscale(text):
    return sorted([*map(int, text.split(",")), 0][:2], reverse=True)


# The linter keeps each value as text, where click gives it a type.
_TYPES = {
    "app": str,
    "autoscale": _autoscale,
    "concurrency": lambda text: text if text == "auto" else int(text) or None,
    "config": str,
    "disable_prefetch": lambda text: text in ("true", "1"),
    "exclude_queues": _names,
    "optimization": str,
    "pool": lambda text: f"celery.concurrency.{_POOL_MODULES.get(text)}",
    "prefetch_multiplier": lambda text: int(text) or 4,
    "queues": _names,
    "soft_time_limit": float,
    "time_limit": float,
}


def by_linter(flags):
    if flags.refusal:
        return REFUSED
    assert not flags.is_open
    return {
        "given": sorted(flags.values),
        "values": {
            name: convert(flags.values[name])
            for name, convert in _TYPES.items()
            if name in flags.values
        },
        "settings": {
            name: float(value) if name.endswith("time_limit") else value
            for name, value in flags.settings.items()
        },
    }


def by_celery(answer):
    if "refusal" in answer:
        return REFUSED
    return {
        "given": sorted(answer["values"]),
        "values": {name: value for name, value in answer["values"].items() if name in _TYPES},
        "settings": answer["settings"],
    }
