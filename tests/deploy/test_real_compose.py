"""Generated Compose projects give what `docker-compose config` gives."""

import json
import random
import shlex

import pytest

from celery_queue_lint.deploy.launch import UNSET
from celery_queue_lint.model.values import HOLE
from tests.deploy import programs
from tests.deploy.surveying import services

VALUES = [
    *("a", "b,c", "$SET", "${SET}x", "${EMPTY:-d}", "${EMPTY-e}", "${NONE:-${SET}}", "$$SET"),
    *("${NONE:-${EMPTY:-${NONE-f}}}", "${SET:+g}", "${EMPTY:+h}i", "${NONE+j}k", "${LATER}"),
]
LINES = [
    *("{}=plain", "{} = spaced", "export {}=exported", "{}=a # comment", "{}=a#b", "{}=", "{}=a b"),
    *('{}="a # b"', "{}='$SET'", '{}="$SET-x"', "{}=${{NONE:-y}}", '{}="a\\"b"', '{}="a\nb"'),
    *('{}="a\\nb"', '{}="\\$SET"', "{}='a' # comment"),
]


def environment(rng, tags):
    chosen = {name: rng.choice(VALUES) for name in rng.sample(["A", "B", "C"], rng.randint(1, 3))}
    if rng.random() < 0.2:
        chosen[rng.choice(["SET", "A"])] = None
    if tags and rng.random() < 0.2:
        return "{A: !reset null}"
    listed = [name if value is None else f"{name}={value}" for name, value in chosen.items()]
    return json.dumps(rng.choice([chosen, listed]))


def body(rng, *, tags=False, **given):
    words = ["celery", "worker", "-Q", rng.choice(VALUES), "-n", "a b"]
    choices = {
        "command": json.dumps(rng.choice([words, shlex.join(words)])),
        "entrypoint": rng.choice(["[run]", "'run it'", "[]"]),
        "environment": environment(rng, tags),
        "env_file": rng.choice(["one.env", "[two.env, one.env]", "[{path: two.env}]"]),
        "deploy": rng.choice(["{replicas: 0}", "{replicas: '${NONE:-3}'}", "{labels: {a: b}}"]),
    }
    for key in rng.sample(sorted(choices), rng.randint(1, 4)):
        tag = rng.choice(["", "", "!override ", "!reset "]) if tags else ""
        given.setdefault(key, choices[key] if "!" in choices[key] else tag + choices[key])
    return "".join(f"    {key}: {value}\n" for key, value in given.items())


def generate(rng, count=25):
    files = dict.fromkeys(("compose.yaml", "compose.override.yaml", "lib/b.yml"), "services:\n")
    for name in (".env", "one.env", "two.env", "lib/one.env", "lib/two.env"):
        files[name] = "SET=s\nEMPTY=\nLATER=${SET}2\n" if name == ".env" else ""
        files[name] += "".join(
            rng.choice(LINES).format(key) + "\n" for key in rng.sample("ABDEF", 4)
        )
    for number in range(count):
        files["lib/b.yml"] += f"  b{number}:\n" + body(rng, image="shop")
        parents = [
            f"{{file: lib/b.yml, service: b{number}}}",
            *(f"s{n}" for n in range(number)[-1:]),
        ]
        given = {"extends": rng.choice(parents)} if rng.random() < 0.5 else {"image": "shop"}
        files["compose.yaml"] += f"  s{number}:\n" + body(rng, tags="extends" in given, **given)
        if not number or rng.random() < 0.6:
            files["compose.override.yaml"] += f"  s{number}:\n" + body(rng, tags=True)
    return files


def plain(text):
    return text.replace(UNSET, "")


@pytest.mark.parametrize("seed", range(6))
def test_services_are_merged_and_filled_in_as_compose_does_or_unresolved(project, seed):
    project.write(generate(random.Random(seed)))
    written = programs.run("docker-compose", "config", "--format", "json", cwd=project.root)
    theirs = {
        name: (
            (*(each.get("entrypoint") or ()), *(each.get("command") or ())),
            {key: text for key, text in each.get("environment", {}).items() if text is not None},
            each.get("deploy", {}).get("replicas", 1),
        )
        for name, each in json.loads(written.replace("$$", "$"))["services"].items()
    }
    ours = {
        each.name: (
            tuple(map(plain, each.command)),
            {key: plain(text) for key, text in each.env.items()},
            each.replicas,
        )
        for each in services(project.root, "compose.yaml")
    }
    for name, (_, env, _) in ours.items():
        if env.get("A") == HOLE:
            del env["A"]
            theirs[name][1].pop("A", None)
    assert ours == {name: each for name, each in theirs.items() if each[0]}
