"""What the formats tell the rules beside the command."""

import pytest

from tests.deploy.surveying import launches, services

WORKER = "celery -A shop worker"
WORDS = '["celery", "-A", "shop", "worker"]'
UNREAD = {
    "infra/ecs.tf": ('command = [\n  "celery",\n  "-A", "${var.app}",\n  "worker",\n]', 2),
    "jobs.nomad": ('config {\n  command = "celery"\n  args = ["-A", "shop", "worker"]\n}', 2),
    "roles/run.yml": ("- name: Start\n  shell: '{{ venv }}/bin/celery -A {{ app }} worker'", 2),
    "roles/run.j2": ("{{ celery_bin }} worker --app=shop", 1),
    "infra/stack.ts": (f"// the worker\nnew Service({{command: {WORDS}}});", 2),
    "k8s/main.ts": (f"new Application({{cmd: {WORDS}}});", 1),
    "compose.yaml.j2": (f"services:\n{{{{ name }}}}: - x: [\n  command: {WORKER}", 3),
    "jobs.container": (f"[Container]\nExec={WORKER}\n[Service]\nRestart=always", 2),
    "flux/shop.yaml": ("kind: HelmRelease\nargs:\n  - celery\n  - --app=shop\n  - worker", 3),
}
INNOCENT = {
    "INSTALL": WORKER,
    "guide.md": WORKER,
    "docs/ecs.tf": f"command = {WORDS}",
    "main.tf.example": f"command = {WORDS}",
    ".gitlab-ci.yml": f"test:\n  script: {WORKER}",
    "a.tf": f'# {WORKER}\n// {WORKER}\n/* Run\n{WORKER} */\nname = "celery worker"',
    "b.tf": f'description = "Runs {WORKER}"\ncommand = "celery -A worker inspect ping"',
    "alerts.yml": f"summary: |\n  Restart it with\n  {WORKER}\nname: Celery worker is down",
}


def unread(project):
    return [
        (each.service.location.path, each.service.location.line)
        for each in launches(project.root)
        if each.service.unread
    ]


def test_a_format_that_is_not_read_is_marked_at_its_command(project):
    project.write({path: text for path, (text, _) in UNREAD.items()})
    assert unread(project) == sorted((path, line) for path, (_, line) in UNREAD.items())


def test_prose_comments_samples_and_ci_jobs_are_not(project):
    assert launches(project.write(INNOCENT).root) == []


def test_what_a_launcher_draws_from_outside_the_project_is_marked(project):
    project.write(
        {
            "a/compose.yaml": "services:\n  worker: {extends: {file: ../gone.yaml, service: w}}",
            "b/Chart.yaml": "name: b\ndependencies: [{name: app, repository: 'oci://charts'}]",
            "b/values.yaml": f"app:\n  command: {WORDS}",
            "c/Chart.yaml": "name: c",
            "c/values.yaml": "celery: {worker: {}}",
            "c/templates/worker.yaml": '{{ include "library.deployment" . }}',
            "d/kustomization.yaml": "resources: [w.yaml]\nreplacements:\n- {path: r.yaml}",
            "d/r.yaml": "targets: [{fieldPaths: [spec.containers.0.args.3]}]",
            "d/w.yaml": f"kind: Pod\nspec: {{containers: [{{args: {WORDS}}}]}}",
        }
    )
    assert unread(project) == [
        ("a/compose.yaml", 2),
        ("b/values.yaml", 2),
        ("c/templates/worker.yaml", 1),
        ("d/kustomization.yaml", 3),
    ]


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("Dockerfile", f"FROM python\nCMD {WORKER}", True),
        ("compose.yaml", f"services: {{w: {{command: {WORKER}}}}}", True),
        ("compose.yaml", f"services: {{w: {{command: {WORKER}, init: true}}}}", True),
        ("pod.yaml", f"spec: {{containers: [{{args: {WORDS}}}]}}", True),
        ("pod.yaml", "spec: {containers: [{args: [a], lifecycle: {preStop: {exec: a}}}]}", False),
        ("task.json", f'[{{"image": "shop", "command": {WORDS}}}]', True),
        ("fly.toml", f"[processes]\nw = '{WORKER}'", True),
        ("Procfile", f"w: {WORKER}", False),
    ],
)
def test_first_processes(project, path, text, expected):
    (service,) = services(project.write({path: text}).root, path)
    assert service.is_first_process == expected


def test_a_shell_form_runs_the_images_shell_and_an_entrypoint_drops_an_inherited_command(project):
    text = 'FROM python AS a\nCMD one\nFROM a\nSHELL ["bash", "-c"]\nENTRYPOINT two'
    first, second = services(project.write({"Dockerfile": text}).root, "Dockerfile")
    assert (first.command, second.command[:3]) == (("/bin/sh", "-c", "one"), ("bash", "-c", "two"))
    assert "one" not in second.command


@pytest.mark.parametrize(
    ("name", "codes"), [("run-it.py", []), ("bin/run_it.py", []), ("run_it.py", ["CQL001"])]
)
def test_a_link_to_nothing_matters_if_it_may_be_imported(project, name, codes):
    project.with_tasks("@app.task\ndef ping(): ...")
    (project.root / "bin").mkdir()
    (project.root / name).symlink_to("vendor/gone.py")
    assert project.codes("--select", "CQL001") == codes


@pytest.mark.parametrize(
    ("link", "file", "listed"),
    [
        ("Procfile", "Procfile.prod", "Procfile.prod"),
        ("Procfile.prod", "Procfile.local", "Procfile.prod"),
        ("Procfile", "Procfile.old", "Procfile"),
    ],
)
def test_a_link_to_the_launcher_beside_it_is_no_second_deployment(project, link, file, listed):
    project.with_tasks("@app.task\ndef ping(): ...")
    project.write({file: "worker: celery -A shop worker"})
    (project.root / link).symlink_to(file)
    assert [each["path"] for each in project.json("queues")["workers"]] == [listed]
