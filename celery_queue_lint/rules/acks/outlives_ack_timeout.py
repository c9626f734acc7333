"""A message can stay unacknowledged until the broker delivers it again.

Redis gives a message to another worker after `visibility_timeout` (1 hour by default), and SQS
after 30 minutes. A late-acked task that runs so long starts twice. So does any task with such a
`countdown` or `eta`, since a worker holds the message while it waits. RabbitMQ's limit is set on
the server: give it as `ack-timeout`.

## Example

```python
# shop/tasks.py
from shop.celery import app

app.conf.broker_url = "redis://localhost"

@app.task(acks_late=True, time_limit=4 * 3600)
def bulk_mail(): ...
```

## Instead

```python
# shop/celery.py
from celery import Celery

app = Celery("shop")
app.conf.broker_transport_options = {"visibility_timeout": 5 * 3600}
```
"""

from collections.abc import Iterator

from celery_queue_lint.model.findings import Finding, Severity
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.model.values import Known
from celery_queue_lint.rules.rule import Rule, about_task, longest, set_at
from celery_queue_lint.text.durations import say


def check(topology: Topology) -> Iterator[Finding]:
    for task in topology.tasks:
        timeouts = task.broker.ack_timeout
        if not (task.acks_late.always(bool) and timeouts.always(bool)):
            continue
        timeout = longest(timeouts.options)
        reaching = [
            longest(limit.options)
            for limits in topology.limits(task)
            for limit in limits
            if limit.options and min(k.value or 0 for k in limit.options) >= (timeout.value or 0)
        ]
        if reaching:
            limit = longest(reaching)
            yield about_task(
                task,
                f"is acked late and may run for {say(limit.value or 0)}, but "
                f"{_redelivery(timeout)}",
                f"Lower the limit, or raise {_remedy(timeout)} above it",
                value="time-limit",
                amount=limit.value,
                related=(*set_at(limit, "limit at"), *set_at(timeout, "timeout at")),
            )
    for dispatch in topology.project.dispatches:
        timeouts = dispatch.broker.ack_timeout
        if not (dispatch.is_ours and dispatch.delay.always(bool) and timeouts.always(bool)):
            continue
        timeout, delay = (
            longest(timeouts.options),
            min(k.value or 0 for k in dispatch.delay.options),
        )
        if delay >= (timeout.value or 0):
            yield Finding(
                f"This call has a worker hold the message for {say(delay)}, but "
                f"{_redelivery(timeout)}",
                f"Store the due time and send the task from beat, or raise {_remedy(timeout)}",
                dispatch.location,
                dispatch.task_name or dispatch.location.path,
                "countdown",
                delay,
                topology.task_named.get(dispatch.task_name),
                set_at(timeout, "timeout at"),
            )


def _redelivery(timeout: Known[float | None]) -> str:
    return f"the broker delivers it again after {say(timeout.value or 0)}"


def _remedy(timeout: Known[float | None]) -> str:
    if timeout.label == "ack-timeout":
        return "the broker's timeout"
    return "`visibility_timeout` in `broker_transport_options`"


RULE = Rule(
    "CQL402",
    "outlives-ack-timeout",
    Severity.ERROR,
    check,
    needs=("acks_late", "time_limit", "broker", "calls"),
)
