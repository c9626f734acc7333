"""What the tests of edits share."""

import textwrap


def snapshot(project):
    files = (each for each in project.root.rglob("*") if each.is_file())
    return {
        each.relative_to(project.root).as_posix(): each.read_bytes()
        for each in files
        if "cache" not in str(each.relative_to(project.root))
    }


def text_of(project, name):
    return (project.root / name).read_text()


def block(text):
    return textwrap.dedent(text).lstrip("\n")


def applied(project, *words, status=0):
    """Apply the plan, and see that a second run changes nothing."""
    result = project.run("plan", "--apply", *words)
    assert result.status == status, result.out + result.err
    once = snapshot(project)
    assert project.run("plan", "--apply", *words).status == status
    assert snapshot(project) == once
    return " ".join(result.out.split())
