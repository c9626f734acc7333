import pytest


def task(name, queue, tolerance=None, limit=30):
    marker = f"# latency-tolerance: {tolerance}\n" if tolerance else ""
    return f"{marker}@app.task(queue='{queue}', time_limit={limit})\ndef {name}(): ...\n"


def scrape(**usage):
    lines = [
        f'celery_task_runtime_{kind}{{name="shop.tasks.{name}",queue_name="q"}} {value}\n'
        for name, (runs, mean) in usage.items()
        for kind, value in (("count", runs), ("sum", runs * mean))
    ]
    return "# TYPE celery_task_runtime histogram\n" + "".join(lines)


@pytest.fixture
def shop(project):
    tasks = [
        task("done", "within_1_minute", "1m"),
        task("mail_a", "mail", "10m"),
        task("mail_b", "mail", "59m"),
        task("export", "default", "3h", limit=1500),
        task("webhook", "default", "1m"),
        task("thumbnail", "default"),
        task("nightly_report", "default"),
        task("audit", "low"),
    ]
    return project.with_tasks("".join(tasks)).write(
        {"Procfile": "old: celery -A shop worker -Q retired\nall: celery -A shop worker -Q mail\n"}
    )


def order(plan):
    return [
        (step["kind"], [each["name"].rpartition(".")[2] for each in step["tasks"]])
        for step in plan["steps"]
    ]


def moves(plan):
    return {each["name"].rpartition(".")[2]: each for s in plan["steps"] for each in s["tasks"]}


def test_whole_queues_come_first_then_long_tasks_then_small_queues(shop):
    plan = shop.json("plan")
    assert order(plan) == [
        ("whole-queue", ["mail_a", "mail_b"]),
        ("longest", ["export"]),
        ("fewest-tasks", ["audit"]),
        ("fewest-tasks", ["nightly_report", "thumbnail", "webhook"]),
    ]
    assert plan["progress"] == {"tasks": 8, "done": 1, "left": 7, "unresolved": 0}
    assert plan["empty_queues"] == ["retired"]
    assert [worker["name"] for worker in plan["idle_workers"]] == ["old"]


def test_a_task_gets_the_slowest_tier_that_it_tolerates(shop):
    found = moves(shop.json("plan"))
    assert [found[name]["to"] for name in ("mail_b", "export", "thumbnail")] == [
        "within_10_minutes",
        "within_1_hour",
        None,
    ]
    assert (found["nightly_report"]["hint"], found["thumbnail"]["hint"]) == ("within_1_day", None)
    tiers = shop.configure('latency-tiers = ["1 minute", "2 hours"]').json("plan")
    assert moves(tiers)["export"]["to"] == "within_2_hours"


def test_many_tolerances_between_two_tiers_suggest_a_new_one(project):
    project.with_tasks("".join(task(f"job_{n}", "default", "6 hours") for n in range(4)))
    assert project.json("plan")["new_tiers"] == [{"latency": 21600, "relieves": 3600, "tasks": 4}]


def test_metrics_order_by_volume_and_mark_where_to_stop(shop):
    usage = scrape(export=(10, 900), webhook=(90_000, 1), thumbnail=(20_000, 2), audit=(5, 1))
    plan = shop.write({"scrape.txt": usage}).json("plan", "--metrics", "scrape.txt")
    assert order(plan)[2] == ("volume", ["webhook", "thumbnail"])
    assert plan["leftovers"]["tasks"] == ["shop.tasks.nightly_report", "shop.tasks.audit"]
    said = " ".join(shop.run("plan", "--metrics", "scrape.txt").out.split())
    assert "Stop here" in said
    assert "twice its longest wait in a week" in said


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"<html>Sign in</html>\n", "text format"),
        (b'{"status": "success"}\n', "scrape.txt"),
        (b"process_cpu_seconds_total 4\n", "no task metrics"),
        (scrape(stranger=(1, 1)).encode(), "none of its tasks"),
        (b"\x1f\x8b\x08\xff", "not UTF-8"),
    ],
)
def test_a_wrong_metrics_file_is_refused(shop, content, cause):
    status, out, err = shop.write({"scrape.txt": content}).run("plan", "--metrics", "scrape.txt")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_routes_name_what_would_win_over_them_and_nothing_is_edited(shop):
    before = (shop.root / "shop/tasks.py").read_bytes()
    out = shop.run("plan", "--format", "routes").out
    assert '"shop.tasks.export": {"queue": "within_1_hour"},' in out
    assert "Remove the queue at shop/tasks.py:12" in out
    assert (shop.root / "shop/tasks.py").read_bytes() == before


def test_no_queue_is_called_empty_while_a_file_cannot_be_read(shop):
    shop.write({"shop/more.py": "from shop.celery import app\n@app.task\ndef broken(:\n"})
    assert shop.json("plan")["empty_queues"] == []


def test_a_singleton_stays_one_and_leftovers_are_not_moved_again(project):
    project.configure('queues.left = { legacy = true, latency = "2 hours" }')
    project.with_tasks(task("renumber", "old_singleton", "1h") + task("rest", "left", "1 day"))
    assert {name: each["to"] for name, each in moves(project.json("plan")).items()} == {
        "renumber": "within_1_hour_singleton"
    }
