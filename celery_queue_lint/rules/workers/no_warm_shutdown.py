"""A container's first process is a shell that neither `exec`s the worker nor passes SIGTERM on.

On each deploy the platform sends SIGTERM to the first process alone. The worker never hears of it,
takes new tasks through the grace period, and is killed with them. Those that were acknowledged
early are lost.

- No shell execs the last command of a script file unasked. bash and Alpine's `sh` may do so for a
  line given with `-c`; Debian's `sh` does not, which counts if the Dockerfiles show that base.
- A `trap` passes the signal on only to a worker in the background: a shell runs no trap while it
  waits for a command in the foreground.
- `exec` takes a program, not a builtin or a function: write `eval exec $COMMAND`.
- `tini` signals only its child. `tini -g` and `dumb-init` signal the worker too, and are not
  reported, though they end the container as soon as their shell has ended.

## Fix

Unsafe, since a deploy then waits for running tasks: it writes `exec`, where the shell does nothing
after that command.

## Example

```python
# shop/tasks.py
from shop.celery import app

@app.task
def send(): ...
```

```yaml
# compose.yaml
services:
  worker:
    image: shop
    command: ./work.sh
```

```sh
# work.sh
python manage.py migrate
celery -A shop worker
```

## Instead

```sh
# work.sh
python manage.py migrate
exec celery -A shop worker
```
"""

from collections.abc import Iterator

from celery_queue_lint.model.findings import Finding, Related, Severity
from celery_queue_lint.model.intents import Exec, Fix
from celery_queue_lint.model.topology import Topology
from celery_queue_lint.model.workers import DeafShell, Worker
from celery_queue_lint.rules.rule import Rule

_IN_FOREGROUND = "Put `exec` in front of the command, so that it takes the shell's place"
_IN_BACKGROUND = (
    "Give the worker a container of its own and `exec` it, or pass the signal on: "
    "`trap 'kill -TERM $(jobs -p); wait' TERM`, and `wait` at the end"
)


def check(topology: Topology) -> Iterator[Finding]:
    behind: dict[DeafShell, list[Worker]] = {}
    for worker in topology.workers:
        if not worker.development and worker.replicas != 0:
            for shell in worker.deaf_shells:
                behind.setdefault(shell, []).append(worker)
    # One trap mends all that a script starts in the background.
    firsts = {
        each.location.path: each for each in sorted(behind, reverse=True) if each.in_background
    }
    for shell, workers in behind.items():
        at, worker = shell.location, workers[0]
        is_own_line = at == worker.location and worker.name
        if shell.in_background and not is_own_line and firsts[at.path] != shell:
            continue
        how = "in the background" if shell.in_background else "without `exec`"
        related = [Related("container started at", each.location) for each in workers]
        yield Finding(
            f"This shell starts a worker {how}, so the container's SIGTERM never reaches the "
            "worker, and its running tasks are killed on every deploy",
            _IN_BACKGROUND if shell.in_background else _IN_FOREGROUND,
            at,
            f"{at.path}:{worker.name}" if is_own_line else at.path,
            related=(*related, Related("worker's command at", worker.origin or at)),
            fix=None if shell.in_background else Fix("Put `exec` in front", Exec(at)),
        )


RULE = Rule("CQL505", "no-warm-shutdown", Severity.WARNING, check)
