"""Values of `task_routes` and `task_annotations`, aimed at the project's tasks or just beside."""

import re

from tests.real_celery.random_projects.draft import mapping


def routes(draft, module):
    def table():
        return "{" + ", ".join(f"{key}: {value}" for key, value in _entries(draft, module)) + "}"

    def pairs():
        return "[" + ", ".join(f"({key}, {value})" for key, value in _entries(draft, module)) + "]"

    def routers():
        return ", ".join(draft.several(lambda: draft.pick(table, pairs)(), 1, 3))

    return draft.pick(table, lambda: f"[{routers()}]", lambda: f"({routers()},)")()


def annotations(draft):
    def table():
        keys = draft.several(lambda: draft.pick(*draft.task_names, "*", "*", "shop.*"), 1, 3)
        return mapping({key: mapping(draft.options()) for key in keys})

    return draft.pick(table, lambda: f"[{', '.join(draft.several(table, 1, 3))}]")()


def _entries(draft, module):
    return draft.several(lambda: (_key(draft, module), _destination(draft, module)), 1, 4)


def _key(draft, module):
    name = draft.pick(*draft.task_names)
    head, _, tail = name.rpartition(".")
    match draft.pick("exact", "glob", "regex"):
        case "exact":
            return repr(draft.pick(name, name, tail, name[:-1] + "?"))
        case "glob":
            globs = [f"{head}.*", f"*.{tail}", f"{name[:4]}*", "*", f"{name}*", "*[02468]"]
            return repr(draft.pick(*globs, f"*{tail[:-1]}?", "tasks.*", f"{head.upper()}.*"))
    draft.require(module, "import re")
    patterns = [re.escape(head), re.escape(tail), r"(shop|billing)\.tasks\..*", r".*[13579]$"]
    return f're.compile(r"{draft.pick(*patterns)}")'


def _destination(draft, module):
    queue = draft.value("queue")
    match draft.pick("dict", "string", "Queue", "dict", "string", "no queue"):
        case "dict":
            return mapping({"queue": queue})
        case "string":
            return queue
        case "Queue":
            draft.require(module, "from kombu import Queue")
            return mapping({"queue": f"Queue({queue})"})
    return draft.pick("{}", '{"priority": 1}')
