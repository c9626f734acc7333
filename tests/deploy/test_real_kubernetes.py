"""Generated charts and kustomizations give what `helm template` and `kustomize build` give."""

import json
import random

import pytest
import yaml

from celery_queue_lint.model.values import HOLE
from tests.deploy import programs
from tests.deploy.surveying import services

WORDS = [
    '{{ .Values.name }} {{ .Values.gone | default "d" }} {{ $.Values.global.zone }}',
    '{{ join "," .Values.queues }} {{ .Values.queues | sortAlpha | first | upper }}',
    "{{ if .Values.isOn }}on{{ else if .Values.slots }}slots{{ else }}off{{ end }}",
    "{{- range $n, $q := .Values.queues }}{{ if $n }},{{ end }}{{ $q }}{{ end -}}",
    '{{ range .Values.queues }}{{ if eq . "b" }}{{ break }}{{ end }}{{ . }}{{ end }}',
    '{{ range .Values.queues }}{{ if eq . "a" }}{{ continue }}{{ end }}{{ . }}{{ end }}',
    "{{ range $k, $v := .Values.flags }} --{{ $k }}={{ $v }}{{ end }}",
    "{{ with.Values.flags }}{{ .x }}{{ else }}none{{ end }}",
    '{{ include "app" . }} {{ template "app" . }} {{ .Chart.Name }} {{ tpl .Values.text . }}',
    '{{ printf "%s-%v" .Values.name .Values.slots | trunc 4 | trimSuffix "-" }}',
    "{{ mul .Values.slots 2 }} {{ add .Values.slots 1 2 }} {{ div .Values.slots 2 }}",
    '{{ ternary "y" "n" (gt (int .Values.slots) 2) }} {{ or .Values.gone .Values.name }}',
    '{{ $x := "a" }}{{ if .Values.isOn }}{{ $x = "b" }}{{ end }}{{ $x }} {{- /* }} */ -}} !',
    '{{ coalesce .Values.gone "" .Values.name | replace "a" "b" }} {{ print 1 2 "a" }}',
    '{{ dig "x" "no" (.Values.flags | default dict) }} {{ len .Values.queues }}',
    '{{ without .Values.queues "a" | join "," }}',
]


def values(rng, *, whole=False):
    given = {
        "name": rng.choice(["alpha", "b-a"]),
        "queues": json.dumps(rng.sample("abc", rng.randint(1, 3))),
        "isOn": rng.choice(["true", "false", "no", "on", "'false'"]),
        "slots": rng.choice("0148"),
        "flags": rng.choice(["{x: 1}", "{z: a, x: b}", "{w: 2}"]),
        "text": "'{{ .Values.name }}!'",
        "global": f"{{zone: {rng.choice('nsew')}}}",
    }
    keys = given if whole else rng.sample(sorted(given), 3)
    return ", ".join(f"{key}: {given[key]}" for key in keys)


def template(rng):
    words = "".join(f"            - |-\n              x {each}x\n" for each in rng.sample(WORDS, 8))
    return (
        "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: {{ .Chart.Name }}\nspec:\n"
        "  replicas: {{ .Values.slots }}\n  template:\n    spec:\n      containers:\n"
        f"        - name: w\n          args:\n{words}"
        "            {{- toYaml .Values.queues | nindent 12 }}\n"
    )


def chart(rng):
    def switch():
        return rng.choice(["", "enabled: true, ", "enabled: false, "])

    return {
        "c/Chart.yaml": "apiVersion: v2\nname: shop\nversion: 1.0.0\ndependencies:\n"
        "- {name: jobs, version: 1.0.0, condition: jobs.enabled}\n"
        "- {name: jobs, version: 1.0.0, alias: more, condition: more.enabled, tags: [extra]}",
        "c/values.yaml": f"{{{values(rng, whole=True)}, jobs: {{{switch()}{values(rng)}}}, "
        f"tags: {{extra: {rng.choice(['true', 'false'])}}}}}",
        "c/values-big.yaml": f"{{{values(rng)}, more: {{{switch()}{values(rng)}}}, "
        f"jobs: {{{rng.choice(['flags: null', values(rng)])}}}}}",
        "c/templates/_helpers.tpl": '{{- define "app" -}} -A {{ .Values.name }} {{- end }}',
        "c/templates/w.yaml": template(rng),
        "c/charts/jobs/Chart.yaml": "apiVersion: v2\nname: jobs\nversion: 1.0.0",
        "c/charts/jobs/values.yaml": f"{{{values(rng, whole=True)}}}",
        "c/charts/jobs/templates/w.yaml": template(rng),
    }


def workloads(written):
    return {
        each["metadata"]["name"]: (
            each["spec"].get("replicas", 1),
            {variable["name"]: variable["value"] for variable in container.get("env", ())},
            *container["args"],
        )
        for each in yaml.safe_load_all(written)
        for container in each["spec"]["template"]["spec"]["containers"]
    }


def ours(found, group):
    return {e.name: (e.replicas, e.env, *e.command) for e in found if e.group == group}


@pytest.mark.parametrize("seed", range(6))
def test_charts_render_as_helm_does_or_are_unresolved(project, seed):
    found = services(project.write(chart(random.Random(seed))).root, "c/Chart.yaml")
    for group, flags in (("c", ()), ("c/values-big.yaml", ("--values", "c/values-big.yaml"))):
        theirs = workloads(programs.run("helm", "template", "c", *flags, cwd=project.root))
        assert ours(found, group).keys() == theirs.keys()
        for name, words in ours(found, group).items():
            differing = [a for a, b in zip(words, theirs[name], strict=True) if a != b]
            assert differing in ([], [f"x {HOLE}x"])


def deployment(name, container, **spec):
    return {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name, "labels": {"role": name[0]}},
        "spec": {**spec, "template": {"spec": {"containers": [{"name": "w", **container}]}}},
    }


def patch(rng, name):
    variable = {"name": rng.choice("ABC"), "value": rng.choice("xyz")}
    changes = [{"args": ["celery", rng.choice("pq")]}, {"env": [variable]}]
    changes += [{"env": [{"name": "B", "$patch": "delete"}]}]
    inside = "/spec/template/spec/containers/0"
    operations = [
        {"op": "add", "path": f"{inside}/args/{rng.choice('01-')}", "value": "more"},
        {"op": "replace", "path": f"{inside}/args/0", "value": "other"},
        {"op": "replace", "path": f"{inside}/env/0/value", "value": "first"},
        {"op": "replace", "path": "/spec/replicas", "value": 4},
    ]
    if rng.random() < 0.5:
        return {"patch": json.dumps(deployment(name, rng.choice(changes)))}
    targets = [{"name": name}, {"name": "a.*"}, {"kind": "Deployment"}, {"labelSelector": "role=b"}]
    return {"target": rng.choice(targets), "patch": yaml.dump(rng.sample(operations, 2))}


@pytest.mark.parametrize("seed", range(6))
def test_patches_apply_as_kustomize_does(project, seed):
    rng, names = random.Random(seed), ["a1", "a2", "b1", "b2"]
    container = {"args": ["celery", "worker"], "env": [{"name": n, "value": n} for n in "AB"]}
    files = {f"base/{name}.json": deployment(name, container, replicas=1) for name in names}
    for folder, given in (
        ("base", {"resources": [f"{name}.json" for name in names]}),
        ("part", {"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component"}),
        ("prod", {"resources": ["../base"], "components": ["../part"]}),
    ):
        files[f"{folder}/kustomization.yaml"] = given | {
            "patches": [patch(rng, rng.choice(names)) for _ in range(3)],
            "replicas": [{"name": rng.choice(names), "count": rng.randint(0, 3)}],
        }
    project.write({path: json.dumps(each) for path, each in files.items()})
    theirs = workloads(programs.run("kustomize", "build", "prod", cwd=project.root))
    assert ours(services(project.root, "prod/kustomization.yaml"), "prod") == theirs
