"""The alert rules, judged by Prometheus's own promtool."""

import shutil
import subprocess

import pytest
import yaml

QUEUE = "within_10_minutes"
needs_promtool = pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is not on PATH")


@pytest.fixture
def shop(project):
    return project.with_tasks(
        f"@app.task(queue='{QUEUE}')\ndef a(): ...\n@app.task(queue='within_1_day')\ndef b(): ..."
    )


def promtool(*words):
    run = subprocess.run(["promtool", *words], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr


def histogram(waited):
    """Five tasks start each minute, having waited so many seconds; none if that is None."""
    return {
        f'celery_task_queue_wait_time_bucket{{queue_name="{QUEUE}",le="{edge}"}}': (
            f"9+{5 if waited is not None and waited <= float(edge) else 0}x60"
        )
        for edge in ("60.0", "600.0", "1200.0", "+Inf")
    }


def length(values):
    return {f'celery_queue_length{{queue_name="{QUEUE}"}}': values}


@needs_promtool
@pytest.mark.parametrize(
    ("words", "series", "firing"),
    [
        ((), histogram(30) | length("50x60"), []),
        ((), histogram(590) | length("50x60"), []),
        ((), histogram(None) | length("0x60"), []),
        ((), histogram(None) | length("0x24 7x36"), []),
        ((), histogram(900) | length("50x60"), ["CeleryQueueLate"]),
        ((), histogram(9000) | length("50x60"), ["CeleryQueueLate"]),
        ((), histogram(None) | length("50x60"), ["CeleryQueueStalled"]),
        ((), length("50x60"), ["CeleryQueueStalled"]),
        (("--wait-gauge=age", "--queue-label=q"), {f'age{{q="{QUEUE}"}}': "500x60"}, []),
        (
            ("--wait-gauge=age", "--queue-label=q"),
            {f'age{{q="{QUEUE}"}}': "700x60"},
            ["CeleryQueueLate"],
        ),
    ],
    ids=[
        *("healthy", "just in time", "idle", "just filled", "late", "very late", "stalled"),
        *("never started", "healthy by a gauge", "late by a gauge"),
    ],
)
def test_alerts_fire_on_late_and_stalled_queues_only(shop, words, series, firing):
    samples = [
        {"labels": f'{{alertname="{name}",queue_name="{QUEUE}"}}', "value": 1} for name in firing
    ]
    query = 'count by (alertname, queue_name) (ALERTS{alertstate="firing"})'
    test = {
        "interval": "1m",
        "input_series": [{"series": name, "values": values} for name, values in series.items()],
        "promql_expr_test": [{"expr": query, "eval_time": "30m", "exp_samples": samples}],
    }
    suite = yaml.safe_dump({"rule_files": ["rules.yaml"], "tests": [test]})
    shop.write({"rules.yaml": shop.run("alerts", *words).out.encode(), "test.yaml": suite})
    promtool("test", "rules", "test.yaml")


@needs_promtool
def test_promtool_accepts_the_rules_whatever_the_queue_is_called(shop):
    shop.configure("""queues.'a "b" {{ c }} \\ \u00e9'.latency = "90 seconds"\n""")
    rules = shop.run("alerts").out
    assert "vector(90)" in rules
    shop.write({"rules.yaml": rules.encode()})
    promtool("check", "rules", "rules.yaml")


def test_the_buckets_reach_past_the_slowest_queue(shop):
    assert ",600,1200,1800,86400,172800\n" in shop.run("alerts").out


def test_without_any_latency_there_is_nothing_to_alert_on(project):
    status, _, err = project.with_tasks("@app.task\ndef a(): ...").run("alerts")
    assert (status, "no queue declares a latency" in err) == (2, True)
