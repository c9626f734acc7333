"""Where an app's routes are written, or would be, and how its config spells them."""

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


def routes_place(settings: Settings) -> RoutesPlace:
    def written(name: str) -> list[Spelt]:
        found = (c for c in settings.layer(name) if c.value is not MISSING and c.at != NOWHERE)
        return list(dict.fromkeys(Spelt(each.label, each.at) for each in found if each.label))

    def like(neighbour: str, label: str) -> str:
        # Celery refuses a mix of old and new names.
        if label == neighbour and not settings.is_old_style:
            return _ROUTES
        return settings.prefixed(_ROUTES) if settings.prefix else OLD_NAMES[_ROUTES]

    given = written(_ROUTES)
    beside = [Spelt(like(name, label), at) for name in _NEIGHBOURS for label, at in written(name)]
    usual = OLD_NAMES[_ROUTES] if settings.is_old_style else settings.prefixed(_ROUTES)
    name = given[0].name if given else usual
    return RoutesPlace(name, tuple(each.at for each in given), tuple(beside))
