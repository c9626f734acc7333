"""What CQL506 rests on: Celery's scheduler takes no lock, so two of them send an entry twice."""

import subprocess
import sys

_PROGRAM = """
from datetime import timedelta
from celery import Celery
from celery.beat import PersistentScheduler

app = Celery("shop", broker="memory://")
entry = {"task": "shop.send", "schedule": 3600, "last_run_at": app.now() - timedelta(hours=2)}
app.conf.update(beat_schedule={"send": entry}, result_expires=None)
for replica in ("one", "two"):
    PersistentScheduler(app, schedule_filename=replica).tick()
print(app.connection().SimpleQueue("celery").qsize())
"""


def test_each_scheduler_sends_the_entry(tmp_path):
    command = [sys.executable, "-c", _PROGRAM]
    run = subprocess.run(command, cwd=tmp_path, env={}, capture_output=True, text=True, check=True)
    assert run.stdout == "2\n"
