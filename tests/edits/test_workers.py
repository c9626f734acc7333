"""`plan --apply` gives each new queue a worker, in the project's own launchers."""

import pytest

from tests.edits.applying import applied, block, text_of

_EXPORT = "# latency-tolerance: 1 hour\n@app.task(time_limit=900)\ndef export(): ...\n"
_NEW = "-Q within_1_hour --prefetch-multiplier=1"
_DEPLOYMENT = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {name}
spec:
  selector:
    matchLabels: {{app: shop, role: {name}}}
  template:
    metadata:
      labels: {{app: shop, role: {name}}}
    spec:
      containers:
        - name: celery
          image: shop
          command: [celery, -A, shop]
          args:
            - worker
"""

# In each file, a line that begins with `+` is one that is added.
_LAUNCHERS = {
    "a Procfile, whose beat is not copied": {
        "Procfile": f"""
            worker: celery -A shop worker -B -Q celery -l info  # the old one
            +worker_within_1_hour: celery -A shop worker -Q within_1_hour -l info {_NEW[17:]}  # the old one
            web: gunicorn shop.wsgi
        """  # noqa: E501
    },
    "a Compose service, without its ports and anchors": {
        "compose.yaml": f"""
            services:
              worker: &worker
                image: shop  # pinned in CI
                container_name: shop-worker
                ports:
                  - "9000:9000"
                command: sh -c "./wait.sh && exec celery -A shop worker"

            +  worker_within_1_hour:
            +    image: shop  # pinned in CI
            +    container_name: shop-worker-within-1-hour
            +    command: sh -c "./wait.sh && exec celery -A shop worker {_NEW}"
            +
              # The broker.
              redis:
                image: redis
        """
    },
    "a Compose service with a list": {
        "compose.yaml": """
            services:
              w:
                command: ["celery", "--app=shop", "worker", "--queues=celery", "--prefetch-multiplier", "8"]
            +  w_within_1_hour:
            +    command: ["celery", "--app=shop", "worker", "--queues=within_1_hour", "--prefetch-multiplier", "1"]
        """  # noqa: E501
    },
    "a Compose service with its command from an anchor": {
        "compose.yaml": f"""
            x-base: &base
              command: celery -A shop worker
            services:
              worker:
                <<: *base
            +  worker_within_1_hour:
            +    <<: *base
            +    command: celery -A shop worker {_NEW}
        """
    },
    "a Compose service with its command from its image": {
        "Dockerfile": 'FROM python\nCMD ["celery", "-A", "shop", "worker"]\n',
        "compose.yaml": """
            services:
              worker:
                build: .
            +  worker_within_1_hour:
            +    build: .
            +    command: ["celery", "-A", "shop", "worker", "-Q", "within_1_hour", "--prefetch-multiplier=1"]
        """,  # noqa: E501
    },
    "a Compose service whose script takes flags": {
        "work.sh": '#!/bin/sh\nexec celery -A shop worker "$@"\n',
        "compose.yaml": f"""
            services:
              worker:
                command: ./work.sh
            +  worker_within_1_hour:
            +    command: ./work.sh {_NEW}
        """,
    },
    "supervisord, with its logs and its group": {
        "supervisord.conf": f"""
            [program:celery]
            command=celery -A shop worker
                --pidfile=/run/celery.pid
            stdout_logfile=/var/log/celery.log
            stderr_logfile=/dev/stderr

            +[program:celery_within_1_hour]
            +command=celery -A shop worker
            +    --pidfile=/run/celery-within_1_hour.pid {_NEW} -n within_1_hour@%%h
            +stdout_logfile=/var/log/celery-within_1_hour.log
            +stderr_logfile=/dev/stderr
            +
            ; The site.
            [program:web]
            command=gunicorn shop.wsgi
        """
    },
    "a script, in the background": {
        "run-worker.sh": f"""
            #!/bin/sh
            if [ -n "$READY" ]; then
            +  celery -A shop worker \\
            +    -l info {_NEW} -n within_1_hour@%h >> w-within_1_hour.log 2>&1 &
              exec celery -A shop worker \\
                -l info >> w.log 2>&1
            fi
        """
    },
    "a Deployment, with a selector of its own": {
        "k8s/worker.yaml": _DEPLOYMENT.format(name="worker")
        + "".join(
            f"+{line}\n"
            for line in ["---", *_DEPLOYMENT.format(name="worker-within-1-hour").splitlines()]
        )
        + "".join(f"+            - {word}\n" for word in _NEW.split())
        + "---\nkind: ConfigMap\n"
    },
    "a pod of several containers": {
        "k8s/shop.yaml": f"""
            apiVersion: apps/v1
            kind: Deployment
            metadata: {{name: shop}}
            spec:
              template:
                spec:
                  containers:
                  - name: worker
                    command: [sh, -c, "exec celery -A shop worker"]
            +      - name: worker-within-1-hour
            +        command: [sh, -c, "exec celery -A shop worker {_NEW} -n within_1_hour@%h"]
                  - name: web
                    command: [gunicorn, shop.wsgi]
        """
    },
}


def _sides(text):
    lines = block(text).rstrip(" ").splitlines(keepends=True)
    old = "".join(line for line in lines if not line.startswith("+"))
    return old, "".join(line.removeprefix("+") for line in lines)


@pytest.fixture
def shop(project):
    return project.with_tasks(_EXPORT).write(
        {"shop/celery.py": "from celery import Celery\napp = Celery(include=['shop.tasks'])\n"}
    )


def _workers(project):
    return [(w["name"], w["queues"]) for w in project.json("queues")["workers"]]


@pytest.mark.parametrize("case", _LAUNCHERS)
def test_a_worker_is_copied_for_the_new_queue(shop, case):
    files = {name: _sides(text) for name, text in _LAUNCHERS[case].items()}
    shop.write({name: old.encode() for name, (old, _) in files.items()})
    applied(shop)
    assert {name: text_of(shop, name) for name in files} == {n: f[1] for n, f in files.items()}
    assert shop.codes("--select", "CQL103,CQL501,CQL504,CQL506") == []


def test_flags_reach_a_script_behind_a_shell(shop):
    conf = '[program:w]\ncommand=sh -c "./work.sh"\n'
    applied(shop.write({"work.sh": "celery -A shop worker", "supervisord.conf": conf}))
    assert text_of(shop, "supervisord.conf").endswith(f'"./work.sh {_NEW} -n within_1_hour@%%h"\n')


def test_a_script_that_takes_no_arguments_learns_to_pass_them_on(shop):
    compose = "services:\n  worker:\n    command: ./work.sh\n"
    shop.write({"work.sh": "#!/bin/sh\nexec celery -A shop worker\n", "compose.yaml": compose})
    applied(shop)
    assert text_of(shop, "work.sh") == '#!/bin/sh\nexec celery -A shop worker "$@"\n'
    assert f"    command: ./work.sh {_NEW}\n" in text_of(shop, "compose.yaml")


@pytest.mark.parametrize(
    ("name", "launcher", "added"),
    [
        ("Procfile", "worker: ./run.sh work\n", f'env WORKER_FLAGS="{_NEW}" ./run.sh work\n'),
        (
            "compose.yaml",
            "services:\n  w:\n    command: ./run.sh work\n    environment:\n      - A=1\n",
            f"      - A=1\n      - WORKER_FLAGS={_NEW}\n",
        ),
    ],
)
def test_a_script_that_reads_its_arguments_gets_a_variable(shop, name, launcher, added):
    script = '#!/bin/sh\ncase "$1" in\n  work) exec celery -A shop worker{} ;;\nesac\n'
    applied(shop.write({"run.sh": script.format(""), name: launcher}))
    assert text_of(shop, "run.sh") == script.format(" ${WORKER_FLAGS:-}")
    assert text_of(shop, name).endswith(added)
    assert [queues for _, queues in _workers(shop)] == [["celery"], ["within_1_hour"]]


def test_a_supervisord_group_takes_the_new_program(shop):
    conf = "[program:w]\ncommand=celery -A shop worker\n\n[group:shop]\nprograms=w, web\n"
    applied(shop.write({"supervisord.conf": conf}))
    assert text_of(shop, "supervisord.conf").endswith("programs=w, web,w_within_1_hour\n")


def test_a_systemd_unit_is_copied_to_a_new_file(shop):
    unit = "[Unit]\nDescription=Shop{}\n[Service]\nExecStart=/bin/celery -A shop worker{}\n"
    applied(shop.write({"shop.service": unit.format("", "")}))
    new = unit.format(" (within_1_hour)", f" {_NEW} -n within_1_hour@%%h")
    assert text_of(shop, "shop-within-1-hour.service") == new


def test_a_development_worker_just_takes_the_new_queue_too(shop):
    line = "worker: celery -A shop worker"
    applied(shop.write({"Procfile": f"{line}\n", "Procfile.dev": f"{line}\n"}))
    assert text_of(shop, "Procfile.dev") == f"{line} -Q celery,within_1_hour\n"


def test_a_singleton_gets_one_slot_and_a_light_queue_keeps_its_prefetch(project):
    project.with_tasks("# latency-tolerance: 1 minute\n@app.task(queue='singleton')\ndef a(): ...")
    applied(project.write({"Procfile": "w: celery -A shop worker -Q singleton --autoscale=4,1"}))
    assert text_of(project, "Procfile").endswith(" -Q within_1_minute_singleton --concurrency=1")


def test_no_task_moves_until_its_worker_is_there(shop):
    fly = '[processes]\nw = "celery -A shop worker -c 3"\n'
    said = applied(shop.write({"fly.toml": fly}), status=1)
    assert f"fly.toml:2 celery -A shop worker -c 3 {_NEW}" in said
    assert shop.tasks()["shop.tasks.export"]["queue"] == "celery"
    applied(shop.write({"fly.toml": f'{fly}v = "celery -A shop worker {_NEW}"\n'}))
    assert shop.tasks()["shop.tasks.export"]["queue"] == "within_1_hour"


def test_no_task_loses_the_limit_that_its_worker_gave_it(project):
    project.with_tasks("# latency-tolerance: 1 hour\n@app.task\ndef a(): ...\n")
    procfile = "a: celery -A shop worker --time-limit=60\nb: celery -A shop worker -Q within_1_hour"
    assert "no time limit" in applied(project.write({"Procfile": procfile}), status=1)


def test_with_no_worker_in_the_project_it_says_to_start_one(shop):
    assert "No worker in the project consumes `within_1_hour`" in applied(shop)
