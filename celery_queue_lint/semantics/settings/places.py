"""Where an app's routes are written, or would be, and how its config spells a setting."""

from celery_queue_lint.model.project import RoutesPlace, Spelt
from celery_queue_lint.python.values.branches import MISSING, NOWHERE
from celery_queue_lint.semantics.settings.effective import Settings
from celery_queue_lint.semantics.settings.names import OLD_NAMES

_ROUTES = "task_routes"
# Every run reads these anyway.
_NEIGHBOURS = (
    "task_default_queue",
    "task_queues",
    "beat_schedule",
    "task_time_limit",
    "broker_url",
)


def _written(settings: Settings, name: str) -> list[Spelt]:
    found = (c for c in settings.layer(name) if c.value is not MISSING and c.at != NOWHERE)
    return list(dict.fromkeys(Spelt(each.label, each.at) for each in found if each.label))


def spelling_of(settings: Settings, name: str) -> str:
    """As it is written already, or else in the style of the rest: Celery refuses a mix."""
    is_old = settings.is_old_style or settings.app.machine.version < (4,)
    usual = OLD_NAMES[name] if is_old else settings.prefixed(name)
    usual = usual if usual.isidentifier() else f"app.conf.{name}"  # A namespace may be any text.
    return next((each.name for each in _written(settings, name)), usual)


def routes_place(settings: Settings) -> RoutesPlace:
    def like(neighbour: str, label: str) -> str:
        # Celery refuses a mix of old and new names.
        if label == neighbour and not settings.is_old_style:
            return _ROUTES
        return settings.prefixed(_ROUTES) if settings.prefix else OLD_NAMES[_ROUTES]

    given = (each.at for each in _written(settings, _ROUTES))
    beside = (Spelt(like(n, label), at) for n in _NEIGHBOURS for label, at in _written(settings, n))
    return RoutesPlace(spelling_of(settings, _ROUTES), tuple(given), tuple(beside))
