"""An app's settings or routes are unresolved, so the core rules cannot judge its tasks.

Without this finding, a change that hid the config from the linter would turn CI green. It is
reported once for each cause, where the cause stands. If the config really lives in another
package, baseline or suppress the finding: the options on the tasks themselves are still checked.

## Example

```python
# shop/celery.py
import os
from celery import Celery

app = Celery("shop")
app.conf.task_time_limit = int(os.environ["TASK_LIMIT"])

@app.task
def export(): ...
```

## Instead

```toml
# pyproject.toml
[tool.celery-queue-lint.env]
TASK_LIMIT = "300"
```
"""

from collections.abc import Iterator

from celery_queue_lint.model.findings import Finding, Severity
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.rules.rule import Rule
from celery_queue_lint.text.durations import count

_CORE = {"queue": "queue", "time_limit": "time limit", "acks_late": "`acks_late`"}


def check(topology: Topology) -> Iterator[Finding]:
    gaps = [g for g in topology.gaps if g.task and g.cause.in_config and g.key in _CORE]
    for cause in dict.fromkeys(gap.cause for gap in gaps):
        hidden = [gap for gap in gaps if gap.cause == cause]
        keys = [key for key in _CORE if any(gap.key == key for gap in hidden)]
        tasks = count(len({gap.subject for gap in hidden}), "task")
        yield Finding(
            f"The {', '.join(_CORE[key] for key in keys)} of {tasks} cannot be checked: "
            f"{cause.reason}",
            cause.remedy[:1].upper() + cause.remedy[1:]
            or "Write the config where it can be read, or baseline this finding",
            cause.location,
            cause.location.path,
            cause.setting or ",".join(keys),
        )


RULE = Rule("CQL004", "blind-spot", Severity.WARNING, check)
