"""django-celery, whose loader runs Celery 3's default app on Django's settings."""

from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.branches import Write
from celery_queue_lint.semantics.celery.apps import App
from celery_queue_lint.semantics.celery.library import CeleryMachine


def apps(machine: CeleryMachine) -> list[App]:
    """The app of a project that makes none, if it sets the loader up."""
    for source, statement in machine.corpus.statements("setup_loader", in_functions=False):
        if "djcelery.setup_loader()" in statement.uses:
            app = App(machine, machine.modules.scope_of(source.path).frame_at(statement))
            app.wiring.put("source", Write(machine.django, app.location))
            app.autodiscoveries.append(Arguments(app.location))
            return [app]
    return []
