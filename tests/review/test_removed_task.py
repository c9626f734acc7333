import pytest

from tests.review.changing import AGAINST, apply, assert_each_step_passes, change, task, verdict
from tests.workspace.repository import commit

SENT = task(call="")
RENAMED = task("deliver", call="")
OTHER = task("other", "x")
BEAT = 'app.conf.beat_schedule = {"a": {"task": "shop.tasks.send", "schedule": 60}}\n'
IMPORT = "from shop.celery import app\n"
ALIASES = 'OLD = {"shop.tasks.send": deliver}\nfor name, new in OLD.items():\n    '


@pytest.mark.parametrize(
    ("before", "after", "place"),
    [
        (SENT, {"tasks": "", "shop/mail.py": IMPORT + SENT}, ("shop/mail.py", 3)),
        (SENT, {"shop/tasks.py": None, "shop/mail.py": IMPORT + SENT}, ("shop/mail.py", 3)),
        (SENT, OTHER + SENT.replace("send(", "sends(", 1), ("shop/tasks.py", 6)),
        (SENT, SENT.replace("def send", "def notify"), ("shop/tasks.py", 3)),
        (SENT, task(options='name="mail"', call=""), ("shop/tasks.py", 3)),
        (
            task("send_mail", call=""),
            task("send_mail_2", "x") + task("send_mail_to"),
            ("shop/tasks.py", 6),
        ),
        (SENT, OTHER, ("shop/celery.py", 3)),
        (SENT, task("unrelated"), ("shop/celery.py", 3)),
        (SENT, {"shop/tasks.py": None}, ("shop/celery.py", 3)),
        (task() + BEAT, OTHER, ("shop/celery.py", 3)),
        (task() + "def go(): app.send_task('shop.tasks.send')\n", OTHER, ("shop/celery.py", 3)),
        (task() + "def go(): return send.s()\n", OTHER, ("shop/celery.py", 3)),
        (task() + BEAT, OTHER + BEAT, ("shop/celery.py", 3)),
    ],
)
def test_a_lost_name_is_reported_at_the_successor_or_the_app(project, before, after, place):
    assert change(project, before, after).findings(*AGAINST, "--select", "CQL9") == [
        (*place, "CQL901")
    ]


def test_a_task_that_only_retried_itself_may_go(project):
    before = "@app.task(bind=True)\ndef send(self):\n    self.retry(countdown=5)\n"
    assert verdict(change(project, before, OTHER)) == []


def test_many_removed_tasks_are_one_finding(project):
    change(project, "".join(task(f"job_{n}", call="") for n in range(6)), OTHER)
    (finding,) = project.json("check", *AGAINST, "--select", "CQL9")["findings"]
    assert len(finding["tasks"]) == 6


@pytest.mark.parametrize(
    "keeping",
    [
        "@app.task(name='shop.tasks.send')\ndef old(*a, **k):\n    deliver(*a, **k)",
        ALIASES + "app.task(name=name)(new.run)",
        ALIASES + "app.task(new.__wrapped__, name=name)",
        ALIASES + "@app.task(name=name)\n    def alias(*a, _new=new, **k): _new(*a, **k)",
        ALIASES + "app.tasks[name] = new",
        ALIASES + "app.register_task(type('Alias', (app.Task,), {'name': name, 'run': new.run})())",
        "for name in ('send',):\n    app.task(name=f'shop.tasks.{name}')(deliver.run)",
        "for name in ('send',):\n    app.tasks[f'shop.tasks.{name}'] = deliver",
        "for name in ('send',):\n    app.tasks[\n        f'shop.tasks.{name}'\n    ] = deliver",
        "app.tasks['shop.tasks.send'] = app.tasks[deliver.name]",
        "from aliases import OLD\nfor name in OLD:\n    app.task(name=name)(lambda: deliver())",
    ],
)
def test_a_name_that_is_kept_in_any_way_is_no_finding(project, keeping):
    change(project, SENT, f"{RENAMED}{keeping}\n")
    assert verdict(project) in ([], ["CQL901 silent"])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (SENT, "import os\n" + task(options="name=os.environ['NAME']", call="")),
        ("import os\n" + task(options="name=os.environ['NAME']", call=""), OTHER),
        (SENT, "def broken(:\n@app.task\n"),
        (SENT, {"pyproject.toml": "[tool.celery-queue-lint]\nexclude = ['shop/tasks.py']"}),
    ],
)
def test_what_is_unresolved_is_said(project, before, after):
    assert verdict(change(project, before, after)) == ["CQL901 silent"]
    assert "Silent: CQL901, as" in project.run(*AGAINST).out


@pytest.mark.parametrize(
    ("call", "is_said"),
    [
        ("app.tasks.get(name).delay()", True),
        ("app.tasks[name].s().apply_async()", True),
        ("app.send_task(name)", True),
        ("app.send_task('billing.charge')", False),
        ("name.delay()", False),
    ],
)
def test_a_send_by_a_computed_name_may_have_sent_any_task(project, call, is_said):
    start = f"def start(name):\n    {call}\n"
    assert verdict(change(project, task() + start, OTHER + start)) == ["CQL901 silent"] * is_said
    (step, *_) = project.json("diff", "HEAD")["deploy_order"]
    assert ("No sender was found" in step) != is_said == ("a name that is not known" in step)
    assert verdict(apply(project, task(parameters="x") + start)) == ["CQL902 silent"] * is_said
    assert verdict(apply(project, task(parameters="x=1") + start)) == []


def test_words_about_the_registry_keep_no_name(project):
    change(project, SENT, f"{RENAMED}# app.tasks[old] = new\nHELP = 'app.tasks.update(old)'\n")
    assert verdict(project) == ["CQL901 error"]


def test_an_old_blind_spot_elsewhere_silences_nothing(project):
    odd = IMPORT + "import os\n" + task("odd", options="name=os.environ['NAME']")
    change(project, {"tasks": SENT, "shop/odd.py": odd}, RENAMED)
    assert verdict(project) == ["CQL901 error"]


def test_each_step_of_the_advice_passes(project):
    assert_each_step_passes(
        project, SENT, task("deliver", options='name="shop.tasks.send"', call="")
    )
    forwards = "@app.task\ndef send():\n    deliver.delay()\n"
    assert_each_step_passes(project, SENT, RENAMED + forwards, RENAMED)
    assert_each_step_passes(project, task() + BEAT + OTHER, task() + OTHER, OTHER)


def test_a_suppression_accepts_the_loss_and_is_then_asked_to_go(project):
    app = 'from celery import Celery\napp = Celery("shop")  # cql: ignore[removed-task]\n'
    change(project, SENT + OTHER, {"tasks": OTHER, "shop/celery.py": app})
    assert verdict(project, "CQL9,CQL002") == []
    assert "suppresses" not in project.run(*AGAINST).err
    commit()
    assert project.codes("--select", "CQL9,CQL002") == verdict(project, "CQL9,CQL002") == []
    assert "shop/celery.py:2 suppresses CQL901 since an earlier change" in project.run(*AGAINST).err


def test_a_suppression_that_now_has_the_old_tasks_line_hides_nothing(project):
    other = OTHER.replace("(x):", "(x):  # cql: ignore[CQL901]")
    assert verdict(change(project, SENT + other, other)) == ["CQL901 error"]
