"""Which task a send is for, and on which queue it lands."""

from celery_queue_lint.model.project import Via
from celery_queue_lint.model.values import Source, Unresolved, Value
from celery_queue_lint.semantics.celery.definitions import Definition
from celery_queue_lint.semantics.celery.orders import ADDRESS
from celery_queue_lint.semantics.celery.sending import BY_ITS_NAME, Send
from celery_queue_lint.semantics.settings.precedence import candidates, first_of
from celery_queue_lint.semantics.tasks.building import BoundTask
from celery_queue_lint.semantics.tasks.registry import Registry


def bound_to(send: Send, registry: Registry) -> tuple[str, list[BoundTask]]:
    """The task's name in the model, and its bindings; none if it is not the project's."""
    target = send.target
    # Code that is explored again makes another definition of the same task.
    key = target.name if isinstance(target, Definition) else target
    return registry.bindings.get(target) or registry.bindings.get(key, ("", []))


def queue_of(send: Send, task: BoundTask) -> Value[str]:
    routing = task.context.routing
    given = {key: candidates(send.options.lookup(key), Source.CALL) for key in ADDRESS}
    if send.carrier:
        own = {key: first_of([given[key], task.attributes.of_every_task(key)]) for key in ADDRESS}
        return routing.queue(task.name if send.carrier == BY_ITS_NAME else send.carrier, own, [])
    if not send.options.entries and not send.options.rest and send.via is not Via.NAME:
        return task.queue
    with_task = {key: first_of([given[key], task.address[key]]) for key in ADDRESS}
    queue = routing.queue(task.name, with_task, [])
    if send.via is not Via.NAME:
        return queue
    # `send_task` skips the task's own options up to 5.6. From 5.7 it depends on timing.
    by_name = routing.queue(task.name, given, [])
    if task.app.machine.version < (5, 7, 0) or by_name.possible == queue.possible:
        return by_name
    reason = "`send_task` uses the task's own queue only if the sender has loaded the task"
    return Value(unresolved=Unresolved(reason, send.at), overrode=by_name.options)
