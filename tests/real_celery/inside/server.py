"""Answers one JSON question a line, each in a fork: Celery and Django keep global state."""

import gc
import json
import os
import signal
import sys
import traceback
import warnings
from importlib import import_module

import celery
from celery.app import defaults

from tests.real_celery.inside import command_line, delivery, running, starting

QUESTIONS = {
    "version": lambda: celery.version_info[:3],
    "old_setting_names": lambda: defaults._TO_OLD_KEY,
    "defaults": lambda names: {name: defaults.DEFAULTS[name] for name in names},
    "registered": starting.registered,
    "start_and_send": starting.start_and_send,
    "tasks": delivery.tasks,
    "runs": running.runs,
    "option_tables": command_line.option_tables,
    "worker": command_line.worker,
    "multi": command_line.multi,
}
# Celery imports these late, so every fork would pay for them again.
_IMPORTED_ONCE = """
    celery.app.amqp celery.app.task celery.app.trace celery.backends.base celery.concurrency.prefork
    celery.contrib.django.task celery.fixups.django celery.loaders.app kombu.transport.memory
    django.conf django.core.cache django.core.checks django.core.management django.db.models
    django.forms django.urls django.utils.log
"""
_SECONDS_TO_ANSWER = 60


def serve():
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # What a project prints must not be taken for a reply.
    warnings.simplefilter("ignore")
    for module in _IMPORTED_ONCE.split():
        import_module(module)
    gc.freeze()
    for line in sys.stdin:
        child = os.fork()
        if not child:
            signal.alarm(_SECONDS_TO_ANSWER)
            print(_reply(*json.loads(line)), file=replies, flush=True)
            os._exit(0)
        if status := os.waitpid(child, 0)[1]:
            died = {"raised": f"no answer: wait status {status}"}
            print(json.dumps(died), file=replies, flush=True)


def _reply(question, arguments):
    try:
        return json.dumps({"answer": QUESTIONS[question](*arguments)})
    except BaseException:
        return json.dumps({"raised": traceback.format_exc()})


if __name__ == "__main__":
    serve()
