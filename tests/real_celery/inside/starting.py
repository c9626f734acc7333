"""Starts a project's app as a worker and beat do, short of consuming."""

import os
import sys
from importlib import import_module

from celery.beat import Scheduler


def _app(root):
    os.chdir(root)
    sys.path.insert(0, root)
    os.environ["CELERY_BROKER_URL"] = "memory://"
    return import_module("shop.celery").app


def registered(root):
    app = _app(root)
    app.loader.init_worker()
    return sorted(name for name in app.tasks if not name.startswith("celery."))


def start_and_send(root):
    app = _app(root)
    app.loader.init_worker()
    Scheduler(app).tick()
    app.tasks["shop.tasks.ping"].delay()
