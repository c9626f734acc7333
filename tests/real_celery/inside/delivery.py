"""Imports a project, sends each of its tasks, and sees where the message lands."""

import os
import sys
from importlib import import_module


def tasks(root, module):
    os.chdir(root)
    sys.path.insert(0, root)
    # These win over whichever broker the project names.
    for variable in ("CELERY_BROKER_URL", "CELERY_BROKER_READ_URL", "CELERY_BROKER_WRITE_URL"):
        os.environ[variable] = "memory://"
    app = import_module(module).app
    app.loader.import_default_modules()
    app.finalize()
    with app.connection_for_write() as connection:
        assert connection.transport_cls == "memory"
        return {
            name: _sent(app, task, connection.default_channel)
            for name, task in sorted(app.tasks.items())
            if not name.startswith("celery.")
        }


def _sent(app, task, channel):
    task.delay()
    landed = [
        (queue, message)
        for queue in list(channel.queues)
        if (message := channel.basic_get(queue, no_ack=True))
    ]
    assert len(landed) == 1, f"{task.name} landed on {[queue for queue, _ in landed]}"
    [(queue, message)] = landed
    hard, soft = message.headers["timelimit"]
    # A worker without flags tries the message, then the task, then its pool's default.
    return {
        "queue": queue,
        "time_limit": hard or task.time_limit or app.conf.task_time_limit or None,
        "soft_time_limit": soft or task.soft_time_limit or app.conf.task_soft_time_limit or None,
        "acks_late": bool(task.acks_late),
    }
