"""The ways to define a task. Each form writes what it needs, and returns the decorators."""

from tests.real_celery.random_projects.bases import BASES
from tests.real_celery.random_projects.config import APP
from tests.real_celery.random_projects.draft import assignments, keywords, mapping

_HELPERS = "shop.decorators"


def write_task(draft, module, bases):
    function = draft.name("job")
    options = draft.options()
    if draft.one_in(4):
        options["name"] = f'"{draft.pick("shop.tasks.", "mail.", "")}{draft.name("named")}"'
    draft.task_names.append(options.get("name", f"{module}.{function}").strip('"'))
    form = draft.pick(
        _plain, _unpacked, _partial, _forwarding, _instance, _preconfigured, _wrapping, None
    )
    if form is None:
        _registered_class(draft, module, function, options, bases)
        return
    if bases and draft.one_in(2):
        options["base"] = draft.refer(module, BASES, draft.pick(*bases))
    if draft.one_in(5):
        options["bind"] = "True"
    decorators = [form(draft, module, options)]
    if draft.one_in(4):
        decorators.append(_transparent(draft, module))
    lines = [f"@{each}" for each in decorators]
    draft.write(module, *lines, f"def {function}({'self' if 'bind' in options else ''}): ...")


def _maker(draft, module):
    if draft.one_in(2):
        draft.require(module, "from celery import shared_task")
        return "shared_task"
    return f"{draft.refer(module, APP, 'app')}.task"


def _home(draft, module):
    return draft.pick(module, _HELPERS)


def _plain(draft, module, options):
    maker = _maker(draft, module)
    return f"{maker}({keywords(options)})" if options or draft.one_in(2) else maker


def _unpacked(draft, module, options):
    home, name = _home(draft, module), draft.name("OPTIONS")
    shared = draft.options()
    draft.write(home, f"{name} = {draft.pick(mapping(shared), f'dict({keywords(shared)})')}")
    constant = draft.refer(module, home, name)
    if shared.keys() & options.keys():
        return f"{_maker(draft, module)}(**({constant} | {mapping(options)}))"
    return f"{_maker(draft, module)}({keywords(options, f'**{constant}')})"


def _partial(draft, module, options):
    home, name = _home(draft, module), draft.name("partial_task")
    draft.require(home, "from functools import partial")
    draft.write(home, f"{name} = partial({keywords(draft.options(), _maker(draft, home))})")
    call = f"({keywords(options)})" if options or draft.one_in(2) else ""
    return draft.refer(module, home, name) + call


def _forwarding(draft, module, options):
    home, name = _home(draft, module), draft.name("forwarding_task")
    maker, own = _maker(draft, home), draft.options()
    lines = draft.pick(
        [
            f"def {name}(*args, **kwargs):",
            *(f'    kwargs.setdefault("{key}", {value})' for key, value in own.items()),
            f"    return {maker}(*args, **kwargs)",
        ],
        [
            f"def {name}(**kwargs):",
            f"    kwargs.update({keywords(own)})",
            f"    return {maker}(**kwargs)",
        ],
        [
            f"def {name}({', '.join([*assignments(own), '**rest'])}):",
            "    def decorate(function):",
            f"        return {maker}({keywords({key: key for key in own}, '**rest')})(function)",
            "    return decorate",
        ],
    )
    draft.write(home, *lines)
    return f"{draft.refer(module, home, name)}({keywords(options)})"


def _instance(draft, module, options):
    home, name, kind = _home(draft, module), draft.name("instance_task"), draft.name("Maker")
    draft.write(
        home,
        f"class {kind}:",
        "    def __init__(self, **defaults):",
        "        self.defaults = defaults",
        "    def __call__(self, **options):",
        f"        return {_maker(draft, home)}(**{{**self.defaults, **options}})",
        f"{name} = {kind}({keywords(draft.options())})",
    )
    return f"{draft.refer(module, home, name)}({keywords(options)})"


def _preconfigured(draft, module, options):
    # The options may name a base class, which only this module has imported.
    home = module if "base" in options else _home(draft, module)
    name = draft.name("ready_task")
    draft.write(home, f"{name} = {_maker(draft, home)}({keywords(options)})")
    return draft.refer(module, home, name)


def _wrapping(draft, module, options):
    home, name = _home(draft, module), draft.name("wrapping_task")
    draft.require(home, "import functools")
    draft.write(
        home,
        f"def {name}(**options):",
        "    def decorate(function):",
        f"        @{_maker(draft, home)}(**options)",
        "        @functools.wraps(function)",
        "        def wrapper(*args, **kwargs):",
        "            return function(*args, **kwargs)",
        "        return wrapper",
        "    return decorate",
    )
    return f"{draft.refer(module, home, name)}({keywords(options)})"


def _transparent(draft, module):
    home, name = _home(draft, module), draft.name("logged")
    draft.require(home, "from functools import wraps")
    draft.write(
        home,
        f"def {name}(function):",
        "    @wraps(function)",
        "    def wrapper(*args, **kwargs):",
        "        return function(*args, **kwargs)",
        "    return wrapper",
    )
    return draft.refer(module, home, name)


def _registered_class(draft, module, name, options, bases):
    app = draft.refer(module, APP, "app")
    parent = draft.pick("Task", f"{app}.Task", *bases)
    if parent in bases:
        parent = draft.refer(module, BASES, parent)
    elif parent == "Task":
        draft.require(module, "from celery import Task")
    draft.write(
        module,
        f"class {name}({parent}):",
        *assignments(options, "    "),
        "    def run(self): ...",
        f"{draft.pick('', 'task = ')}{app}.register_task({name}{draft.pick('()', '')})",
    )
