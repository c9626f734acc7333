"""The app, and the layers of settings that it is given."""

from tests.real_celery.random_projects.draft import assignments, keywords, mapping
from tests.real_celery.random_projects.routes import annotations, routes

APP = "shop.celery"
_CONFIG = "shop.celeryconfig"
# Spelt out, so that a slip in the linter's own table cannot hide itself.
_OLD_NAMES = {
    "task_routes": "CELERY_ROUTES",
    "task_default_queue": "CELERY_DEFAULT_QUEUE",
    "task_time_limit": "CELERYD_TASK_TIME_LIMIT",
    "task_soft_time_limit": "CELERYD_TASK_SOFT_TIME_LIMIT",
    "task_acks_late": "CELERY_ACKS_LATE",
    "task_annotations": "CELERY_ANNOTATIONS",
}


def write_app(draft, task_modules, task_class):
    draft.require(APP, "from celery import Celery")
    arguments = _settings(draft, APP, _changed_spelling(draft)) if draft.one_in(3) else {}
    steps = draft.several(lambda: _change(draft), 0, 3)
    style = draft.pick(None, _django, _module, _class)
    if style:
        namespaced = style is _django or draft.one_in(3)
        source = style(draft, _source_spellings(draft, namespaced))
        namespace = {"namespace": '"CELERY"'} if namespaced else {}
        if draft.one_in(4):
            arguments |= {"config_source": source, **namespace}
        else:
            place = draft.pick(*range(len(steps) + 1))
            steps.insert(place, [f"app.config_from_object({keywords(namespace, source)})"])
    if task_class:
        home, name = task_class
        match draft.pick("string", "object", "attribute"):
            case "string":
                arguments["task_cls"] = f'"{home}{draft.pick(":", ".")}{name}"'
            case "object":
                arguments["task_cls"] = draft.refer(APP, home, name)
            case "attribute":
                steps.append([f"app.Task = {draft.refer(APP, home, name)}"])
    if draft.one_in(2):
        steps.append([f"app.autodiscover_tasks({[m.rpartition('.')[0] for m in task_modules]})"])
    else:
        arguments["include"] = repr(task_modules)
    draft.write(APP, f"app = Celery({keywords(arguments, repr('shop'))})")
    for step in steps:
        draft.write(APP, *step)


def _settings(draft, module, spellings):
    def spelt(name):
        styles = {"new": name, "old": _OLD_NAMES[name], "prefixed": f"CELERY_{name.upper()}"}
        return styles[draft.pick(*spellings)]

    def value(name):
        if name == "task_routes":
            return routes(draft, module)
        if name == "task_annotations":
            return annotations(draft)
        return draft.value(name.removeprefix("task_").removeprefix("default_"))

    # Annotations win over everything, and routes lose to nearly everything.
    rarity = {"task_routes": 2, "task_annotations": 5}
    return {spelt(name): value(name) for name in _OLD_NAMES if draft.one_in(rarity.get(name, 3))}


def _source_spellings(draft, namespaced):
    if namespaced:
        return draft.pick(["prefixed"], ["prefixed", "old", "new"])
    # Without a namespace Celery refuses a mix of old and new names.
    return draft.pick(["new"], ["old"], ["new", "prefixed"])


def _changed_spelling(draft):
    return draft.pick(["new"], ["new"], ["new"], ["new"], ["old"], ["prefixed"])


def _change(draft):
    values = _settings(draft, APP, _changed_spelling(draft))
    return draft.pick(
        [f"app.conf.update({keywords(values)})"],
        [f"app.conf.update({mapping(values)})"],
        assignments(values, "app.conf."),
        [f'app.conf["{key}"] = {value}' for key, value in values.items()],
        [f"app.add_defaults({mapping(values)})"],
        [f"app.add_defaults(lambda: {mapping(values)})"],
    )


def _django(draft, spellings):
    chain = draft.pick(["shop.settings"], ["shop.settings.base", "shop.settings.production"])
    draft.write(chain[0], 'SECRET_KEY = "not-secret"', "USE_I18N = False")
    _star_imported(draft, chain, spellings)
    draft.require(APP, "import os")
    draft.write(APP, f'os.environ.setdefault("DJANGO_SETTINGS_MODULE", "{chain[-1]}")')
    if draft.one_in(3):
        draft.require(APP, "from django.conf import settings")
        return "settings"
    return '"django.conf:settings"'


def _module(draft, spellings):
    _star_imported(draft, draft.pick([_CONFIG], ["shop.common", _CONFIG]), spellings)
    if draft.one_in(2):
        draft.require(APP, "from shop import celeryconfig")
        return "celeryconfig"
    return f'"{_CONFIG}"'


def _star_imported(draft, modules, spellings):
    for index, module in enumerate(modules):
        if index:
            below = modules[index - 1]
            draft.require(module, f"from {draft.pick(below, below[below.rindex('.') :])} import *")
        draft.write(module, *assignments(_settings(draft, module, spellings)))


def _class(draft, spellings):
    for header in draft.pick(["Config"], ["Common", "Config(Common)"]):
        body = assignments(_settings(draft, _CONFIG, spellings), "    ")
        draft.write(_CONFIG, f"class {header}:", *(body or ["    pass"]))
    if draft.one_in(3):
        return f'"{_CONFIG}{draft.pick(":", ".")}Config"'
    return draft.refer(APP, _CONFIG, "Config") + draft.pick("", "()")
