import pytest

from tests.review.changing import AGAINST, WORKER, assert_each_step_passes, change, task, verdict

MAIL, FAST = task(options="queue='mail'"), task(options="queue='fast'")
WEB = "web: gunicorn shop.wsgi\n"
TABLE = "[tool.celery-queue-lint]\n"


def compose(queues):
    return (
        f"services:\n  worker:\n    image: shop\n    command: celery -A shop worker -Q {queues}\n"
    )


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ({"tasks": FAST, "Procfile": WORKER.format("fast")}, "error"),
        ({"tasks": "", "Procfile": WORKER.format("fast")}, "error"),
        ({"Procfile": WEB}, "error"),
        ({"Procfile": None}, "error"),
        ({"tasks": FAST, "Procfile": None, "compose.yml": compose("fast")}, "error"),
        ({"Procfile": WORKER.format("fast"), "compose.yml": compose("mail")}, "warning"),
        ({"Procfile": WORKER.format("$QUEUES")}, "silent"),
        ({"Procfile": None, "compose.yml": compose("$QUEUES")}, "silent"),
        ({"pyproject.toml": TABLE + "exclude = ['Procfile']"}, "silent"),
        ({"Procfile": None, "compose.yml": compose("mail")}, None),
        ({"Procfile": WEB, "compose.yml": compose("mail")}, None),
        ({"Procfile": None, "deploy/Procfile": WEB + WORKER.format("mail")}, None),
        ({"Procfile": WORKER.format("a") + "mail: celery -A shop worker -Q mail\n"}, None),
        ({"Procfile": WEB, "pyproject.toml": TABLE + "queues.mail.external = true"}, None),
        ({"pyproject.toml": TABLE + "deployments.live = ['Procfile']"}, None),
    ],
)
def test_a_queue_that_had_tasks_must_keep_a_worker(project, after, expected):
    change(project, {"tasks": MAIL, "Procfile": WEB + WORKER.format("mail")}, after)
    assert verdict(project) == ([f"CQL903 {expected}"] if expected else [])
    assert project.run(*AGAINST).status < 2


def test_each_deployment_is_judged_alone(project):
    both = {"Procfile": WORKER.format("mail"), "compose.yml": compose("mail")}
    change(project, {"tasks": MAIL, **both}, {"Procfile": WORKER.format("fast")})
    assert project.findings(*AGAINST, "--select", "CQL9") == [("Procfile", 1, "CQL903")]
    assert verdict(change(project, both, {"Procfile": WEB})) == ["CQL903 warning"]
    assert verdict(change(project, both, {"Procfile": None})) == []


def test_a_worker_without_queues_follows_the_default_queue(project):
    before = {"tasks": task(), "Procfile": "worker: celery -A shop worker\n"}
    change(project, before, "app.conf.task_default_queue = 'fast'\n" + task())
    assert verdict(project) == ["CQL903 error"]


def test_a_launcher_for_development_may_go(project):
    before = {"tasks": MAIL, "compose.dev.yml": compose("mail")}
    assert verdict(change(project, before, {"compose.dev.yml": None})) == []


def test_what_was_unresolved_before_is_said(project):
    hidden = "import os\n" + task(options="queue=os.environ['QUEUE']")
    after = {"tasks": FAST, "Procfile": WORKER.format("fast")}
    change(project, {"tasks": hidden, "Procfile": WORKER.format("mail")}, after)
    assert verdict(project) == ["CQL903 silent"]
    change(project, {"tasks": MAIL, "Procfile": WORKER.format("$QUEUES")}, after)
    assert verdict(project) == ["CQL903 silent"]


def test_each_step_of_the_advice_passes(project):
    assert_each_step_passes(
        project,
        {"tasks": MAIL, "Procfile": WORKER.format("mail")},
        {"tasks": FAST, "Procfile": WORKER.format("mail,fast")},
        {"Procfile": WORKER.format("fast")},
    )
