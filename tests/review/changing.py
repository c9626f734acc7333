"""A committed project, changed and then reviewed."""

from tests.workspace.repository import commit

AGAINST = ("--against", "HEAD")
WORKER = "worker: celery -A shop worker -Q {}\n"


def task(name="send", parameters="", options="", call=None):
    """A task, and a function that sends it with the arguments `call`."""
    text = f"@app.task({options})\ndef {name}({parameters}):\n    print({name!r})\n"
    return text if call is None else f"{text}def start_{name}(*a, **k):\n    {name}.delay({call})\n"


def change(project, before, after):
    """Each side is the text of `shop/tasks.py` after its import, or files; None deletes one."""
    apply(project, before)
    commit()
    return apply(project, after)


def apply(project, files):
    for name, text in ({"tasks": files} if isinstance(files, str) else files).items():
        if text is None:
            (project.root / name).unlink()
        elif name == "tasks":
            project.with_tasks(text)
        else:
            project.write({name: text})
    return project


def verdict(project, select="CQL9"):
    """The findings as `CODE severity`, and the rules on changes that say they are silent."""
    report = project.json("check", *AGAINST, "--select", select)
    silent = {code for each in report["summary"]["coverage"]["silent"] for code in each["rules"]}
    found = [f"{each['code']} {each['severity']}" for each in report["findings"]]
    return found + [f"{code} silent" for code in sorted(silent) if code.startswith("CQL9")]


def assert_each_step_passes(project, first, *steps):
    apply(project, first)
    for step in steps:
        commit()
        assert verdict(apply(project, step), "CQL9,CQL103,CQL105,CQL002") == [], step
