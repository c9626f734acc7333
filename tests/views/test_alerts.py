"""The alert rules, judged by Prometheus's own promtool on 40 minutes of an exporter's series."""

import shlex
import shutil
import subprocess

import pytest
import yaml

QUEUE = "within_1_minute"
EDGES = ("30.0", "60.0", "120.0", "+Inf")
MINUTES = range(41)
LATE, STALLED = "CeleryQueueLate", "CeleryQueueStalled"
needs_promtool = pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is not on PATH")


@pytest.fixture
def shop(project):
    return project.with_tasks(f"@app.task(queue='{QUEUE}')\ndef a(): ...")


def promtool(*words):
    run = subprocess.run(["promtool", *words], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr


def series(metric, values, **labels):
    """`values` maps a minute to a sample."""
    labels = {"instance": "exporter", "queue_name": QUEUE, **labels}
    return {metric + "{" + ",".join(f'{k}="{v}"' for k, v in labels.items()) + "}": values}


def length(messages, minutes=MINUTES, **labels):
    return series("celery_queue_length", dict.fromkeys(minutes, messages), **labels)


def every_minute(waits, minutes=MINUTES):
    return dict.fromkeys(minutes, waits)


def starts(waits, minutes=MINUTES, edges=EDGES, **labels):
    """One task on one worker. `waits` maps a minute to the waits of the runs that start in it.

    As in the exporter, the series do not exist until the first run.
    """
    shown = [minute for minute in minutes if minute >= min(waits)]

    def counts(edge):
        new = {minute: sum(wait <= edge for wait in each) for minute, each in waits.items()}
        return {now: sum(count for minute, count in new.items() if minute <= now) for now in shown}

    labels = {"name": "a", "hostname": "one", **labels}
    made = series("celery_task_started_total", counts(float("inf")), **labels)
    for edge in edges:
        made |= series("celery_task_queue_wait_time_bucket", counts(float(edge)), le=edge, **labels)
    return made


def restarted(before, after):
    """The same series, from two lives of the exporter."""
    return {name: before.get(name, {}) | after.get(name, {}) for name in before | after}


def written(values):
    """Prometheus marks a series stale at the first scrape that lacks it."""
    return " ".join(str(values.get(m, "stale" if m - 1 in values else "_")) for m in MINUTES)


def judge(project, scraped, query, samples, *words):
    test = {
        "interval": "1m",
        "input_series": [{"series": name, "values": written(v)} for name, v in scraped.items()],
        "promql_expr_test": [{"expr": query, "eval_time": "40m", "exp_samples": samples}],
    }
    suite = yaml.safe_dump({"rule_files": ["rules.yaml"], "tests": [test]})
    project.write({"rules.yaml": project.run("alerts", *words).out.encode(), "test.yaml": suite})
    promtool("test", "rules", "test.yaml")


def assert_ever_fired(project, scraped, alerts, *words, queue=QUEUE):
    """An alert is given by its name, or by the `missing` label of CeleryQueueUnmeasured."""
    samples = []
    for alert in alerts:
        name = f'alertname="{alert}"'
        if alert.islower():
            name = f'alertname="CeleryQueueUnmeasured",missing="{alert}"'
        where = "" if alert == "waits" else f',queue_name="{queue}"'
        samples.append({"labels": f"{{{name}{where}}}", "value": 1})
    ever = (
        'max by (alertname, queue_name, missing) (max_over_time(ALERTS{alertstate="firing"}[1h]))'
    )
    judge(project, scraped, ever, samples, *words)


BEFORE, AFTER = range(15), range(18, 41)
BUT_A_GAP = [*BEFORE, *AFTER]
LATE_LONG_AGO = {-60: [200], **every_minute([5] * 9)}

QUIET = {
    "healthy": starts(every_minute([5] * 1000)) | length(50),
    "just in time": starts(every_minute([60] * 5)) | length(5),
    "never used": length(0),
    "idle": starts({-60: [5]}) | length(0),
    "just filled": restarted(length(0, range(39)), length(7, (39, 40))),
    "a rare task's first run is on time": starts({20: [5]}) | length(0),
    "late before the scraping began": starts(LATE_LONG_AGO) | length(5),
    "scrapes fail for a while": starts(LATE_LONG_AGO, BUT_A_GAP) | length(5, BUT_A_GAP),
    "the exporter restarts": restarted(
        starts(LATE_LONG_AGO, BEFORE), starts(every_minute([5] * 9, AFTER), AFTER)
    )
    | length(5, BUT_A_GAP),
    "the exporter restarts between scrapes": restarted(
        starts(LATE_LONG_AGO, range(18)), starts(every_minute([5] * 9, AFTER), AFTER)
    )
    | length(5),
    "the exporter moves": starts(LATE_LONG_AGO, BEFORE)
    | length(5, BEFORE)
    | starts(every_minute([5] * 9, AFTER), instance="next")
    | length(5, AFTER, instance="next"),
    "the exporter restarts, and knows no queue for the backlog": starts(LATE_LONG_AGO, BEFORE)
    | starts(every_minute([5], AFTER), edges=(), queue_name="celery")
    | length(0, BUT_A_GAP),
    "a worker restarts": starts({-60: [200], **every_minute([5] * 9, BEFORE)}, range(25))
    | starts(every_minute([40] * 9, range(16, 41)), hostname="two")
    | length(5),
    "each run is on a new worker": length(1)
    | {k: v for m in MINUTES for k, v in starts({m: [50]}, hostname=m).items()},
    "edges are spelt as whole numbers": starts(LATE_LONG_AGO, edges=("60", "6000", "+Inf"))
    | length(5),
}

FIRING = {
    "late": (starts(every_minute([90] * 5)) | length(50), [LATE]),
    "later than the last bucket": (starts(every_minute([9000] * 5)) | length(50), [LATE]),
    "a rare task's first run is late": (starts({20: [200]}) | length(0), [LATE]),
    "5 late beside 1,000 on time": (
        starts(every_minute([5] * 1000 + [200] * 5)) | length(50),
        [LATE],
    ),
    "one late on a new worker": (
        starts(every_minute([5] * 1000)) | starts({20: [200]}, hostname="two") | length(50),
        [LATE],
    ),
    "as late again after the exporter's restart": (
        restarted(starts({-60: [200]}, BEFORE), starts({22: [200]}, AFTER)) | length(0, BUT_A_GAP),
        [LATE],
    ),
    "late while scrapes failed": (
        starts({-60: [5], 16: [200]}, BUT_A_GAP) | length(0, BUT_A_GAP),
        [LATE],
    ),
    "stalled": (starts({-60: [5]}) | length(50), [STALLED]),
    "never consumed, and in --queues": (length(50), [STALLED]),
    "never consumed, and not in --queues": (length(0, queue_name="other"), ["length"]),
    "no exporter": ({}, ["length"]),
    "the exporter stays down": (starts(LATE_LONG_AGO, BEFORE) | length(5, BEFORE), ["length"]),
    "no bucket at the latency": (
        starts(every_minute([5]), edges=("30.0", "120.0", "+Inf")) | length(0),
        ["bucket"],
    ),
    "late, with no bucket at the latency": (
        starts(every_minute([200]), edges=("30.0", "120.0", "+Inf")) | length(0),
        ["bucket", LATE],
    ),
    "an exporter with no histogram": (starts(every_minute([200]), edges=()) | length(0), ["waits"]),
    "no task-sent events": (
        starts(every_minute([200]), edges=(), queue_name="celery") | length(0),
        ["waits"],
    ),
    "no events from the workers": (
        series("celery_task_sent_total", {m: m + 1 for m in MINUTES}) | length(0),
        ["waits"],
    ),
}


@needs_promtool
@pytest.mark.parametrize("case", QUIET)
def test_a_queue_that_keeps_its_promise_never_alerts(shop, case):
    assert_ever_fired(shop, QUIET[case], [])


@needs_promtool
@pytest.mark.parametrize("case", FIRING)
def test_a_late_stalled_or_unmeasured_queue_alerts(shop, case):
    assert_ever_fired(shop, *FIRING[case])


@needs_promtool
def test_late_starts_are_counted_for_five_minutes(shop):
    scraped = (
        starts({10: [200], 35: [200], 36: [61, 60], 40: [200]})
        | starts({38: [200, 200]}, hostname="two")
        | length(0)
    )
    count = {"labels": f'{{queue_name="{QUEUE}"}}', "value": 4}
    judge(shop, scraped, "celery_queue:late_starts + 0", [count])


@needs_promtool
@pytest.mark.parametrize(
    ("latency", "edge"),
    [("90.5 seconds", "90.5"), ("7 days", "604800.0"), ("14 days", "1.2096e+06")],
)
def test_the_edge_is_found_as_the_exporter_spells_it(project, latency, edge):
    project.with_tasks("@app.task(queue='q')\ndef a(): ...")
    project.configure(f'queues.q.latency = "{latency}"\n')
    scraped = starts({20: [10**7]}, edges=(edge, "+Inf"), queue_name="q")
    assert_ever_fired(project, scraped | length(0, queue_name="q"), [LATE], queue="q")


@needs_promtool
@pytest.mark.parametrize(
    ("scraped", "alerts"),
    [
        ({f'age{{q="{QUEUE}"}}': every_minute(50)}, []),
        ({f'age{{q="{QUEUE}"}}': every_minute(70)}, [LATE]),
        (length(0), []),
        ({}, ["gauge"]),
    ],
    ids=["healthy", "late", "absent while the queue is empty", "absent"],
)
def test_a_gauge_stands_in_for_the_histogram(shop, scraped, alerts):
    assert_ever_fired(shop, scraped, alerts, "--wait-gauge=age", "--queue-label=q")


@needs_promtool
def test_promtool_and_a_shell_accept_whatever_the_queue_is_called(shop):
    name = 'a "b" {{ c }} $d \\ \u00e9'
    shop.configure(f"""queues.'{name}'.latency = "90 seconds"\n""")
    rules = shop.run("alerts").out
    assert "vector(90)" in rules
    [flag] = (line for line in rules.splitlines() if line.startswith("#   --queues"))
    assert shlex.split(flag[1:]) == [f"--queues={QUEUE},{name}"]
    shop.write({"rules.yaml": rules.encode()})
    promtool("check", "rules", "rules.yaml")


def test_the_buckets_reach_past_the_slowest_queue(shop):
    shop.configure('queues.slow.latency = "1 day"\n')
    assert ",600,1800,86400,172800\n" in shop.run("alerts").out


def test_without_any_latency_there_is_nothing_to_alert_on(project):
    status, _, err = project.with_tasks("@app.task\ndef a(): ...").run("alerts")
    assert (status, "no queue declares a latency" in err) == (2, True)
