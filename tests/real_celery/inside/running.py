"""Calls a project's functions, and works off what they send as a worker would."""

import logging
import os
import sys
from datetime import UTC, datetime
from importlib import import_module

from celery.worker.request import Request


def runs(root):
    sys.path.insert(0, root)
    logging.disable()
    os.environ["CELERY_BROKER_URL"] = "memory://"
    os.environ["CELERY_RESULT_BACKEND"] = "cache+memory://"
    module = import_module("shop.tasks")
    module.app.finalize()
    cases = {name: case for name, case in vars(module).items() if name.startswith("case_")}
    with module.app.connection_for_write() as connection:
        assert connection.transport_cls == "memory"
        return {
            name: _run(case, module.app, connection.default_channel) for name, case in cases.items()
        }


def _run(case, app, channel):
    messages = []
    try:
        results = [case()]
    except Exception as error:
        return {"raised": type(error).__name__, "messages": messages}
    while waiting := [(q, m) for q in [*channel.queues] if (m := channel.basic_get(q, True))]:
        for queue, message in waiting:
            request = Request(message, app=app)
            wait = (request.eta - datetime.now(UTC)).total_seconds() if request.eta else 0
            carried = request.kwargs.get("task")
            messages.append(
                {
                    "task": carried["task"] if carried else request.name,
                    "queue": queue,
                    "arguments": None if carried else len(request.args),
                    "delay": round(wait, -1),
                    "priority": channel._get_message_priority(message.serializable()),
                }
            )
            request.execute()
            results.append(app.AsyncResult(request.id))
    outcomes = (getattr(each, "result", None) for each in results)
    errors = (type(each).__name__ for each in outcomes if isinstance(each, Exception))
    return {"raised": next(errors, ""), "messages": messages}
