"""A task that no limit ends makes a network call with no timeout.

requests, `urlopen` and the standard library's mail and FTP clients wait for ever by default. If the
other end goes quiet, the call holds its slot until the worker is restarted, and in time holds them
all. The rule fires where the task has no time limit, or its worker's pool enforces none. httpx has
a timeout by default, and so has requests in a project that patches its `HTTPAdapter` or `Session`.

## Example

```python
# shop/tasks.py
import requests
from shop.celery import app

@app.task
def notify(url):
    requests.post(url)
```

## Instead

```python
# shop/tasks.py
import requests
from shop.celery import app

@app.task
def notify(url):
    requests.post(url, timeout=10)
```
"""

from collections.abc import Iterator

from celery_queue_lint.model.effects import Deed, Effect
from celery_queue_lint.model.findings import TASKS, Finding, Severity
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.rules.effects import about_effects
from celery_queue_lint.rules.rule import Rule


def check(topology: Topology) -> Iterator[Finding]:
    return about_effects(topology, [Deed.CALLS_WITHOUT_TIMEOUT], _say, holds=topology.may_hang)


def _say(effect: Effect) -> tuple[str, str]:
    return (
        f"`{effect.detail}()` has no timeout, and no time limit would end {TASKS}",
        "Give it a `timeout=`",
    )


RULE = Rule("CQL806", "call-can-hang", Severity.WARNING, check, needs=("time_limit", "pool"))
