"""What CQL801 to CQL803 rest on, shown by a real worker on a broker in memory."""

import json
import os
import subprocess
import sys

import pytest

_PROGRAM = """
import json, os
from celery import Celery
from celery.exceptions import SoftTimeLimitExceeded
from celery.signals import task_postrun
from collections import Counter

app = Celery("shop", broker="memory://", backend="cache+memory://")
app.conf.update(broker_transport_options={"polling_interval": 0.01}, worker_prefetch_multiplier=0)
runs, seen = Counter(), {"soft limit": issubclass(SoftTimeLimitExceeded, Exception)}

@app.task
def child(): ...

@app.task
def waits():
    try:
        child.delay().get(timeout=1)
    except RuntimeError as error:
        seen["wait"] = str(error)

@app.task(bind=True)
def takes_retry(self):
    if self.request.retries == 0:
        try:
            raise self.retry(countdown=0)
        except Exception:
            raise self.retry(countdown=0)

@app.task(bind=True, max_retries=None)
def endless(self):
    if self.request.retries < 9:
        raise self.retry(countdown=0)

@app.task(bind=True)
def none_in_the_call(self):
    raise self.retry(countdown=0, max_retries=None)

@app.task(bind=True, expires=3600)
def expiring(self):
    seen.setdefault("expires", []).append(self.request.expires)
    raise self.retry(countdown=0)

@task_postrun.connect
def count(task, **_):
    runs[task.__name__] += 1
    if runs["endless"] == 10:
        os.write(1, json.dumps({**seen, **runs}).encode())
        os._exit(0)

for task in (waits, takes_retry, none_in_the_call, expiring, endless):
    task.delay()
app.Worker(pool="solo", quiet=True, without_mingle=True, without_gossip=True).start()
"""


@pytest.fixture(scope="module")
def seen():
    command = [os.environ.get("CELERY_PYTHON") or sys.executable, "-c", _PROGRAM]
    return json.loads(subprocess.check_output(command, env={}, timeout=60))


def test_a_wait_in_a_task_raises(seen):
    assert seen["wait"].startswith("Never call result.get() within a task")


def test_a_handler_that_takes_a_retry_and_retries_sends_two_messages(seen):
    assert seen["takes_retry"] == 1 + 2


def test_the_soft_limit_is_an_ordinary_exception(seen):
    assert seen["soft limit"]


def test_none_lifts_the_bound_on_the_task_but_not_in_the_call(seen):
    assert (seen["endless"], seen["none_in_the_call"]) == (10, 1 + 3)


def test_a_retry_expires_when_its_first_message_does(seen):
    first, *later = seen["expires"]
    assert first is not None
    assert later == [first] * 3
