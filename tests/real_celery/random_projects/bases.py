"""Task base classes: inherited from each other, with mixins on either side."""

from tests.real_celery.random_projects.draft import assignments

BASES = "shop.bases"


def write_bases(draft):
    """The names of the classes that a task can be based on."""
    names = []
    for _ in range(draft.pick(0, 1, 2, 3)):
        draft.require(BASES, "import celery")
        draft.require(BASES, "from celery import Task")
        parents = [draft.pick("Task", "celery.Task", *names, *names)]
        for mixin in draft.several(lambda: _write_class(draft, "Mixin", []), 0, 2):
            parents.insert(draft.pick(0, len(parents)), mixin)
        names.append(_write_class(draft, "Base", parents))
    return names


def _write_class(draft, stem, parents):
    name = draft.name(stem)
    body = assignments(draft.options(), "    ") or ["    pass"]
    draft.write(BASES, f"class {name}({', '.join(parents)}):", *body)
    return name
