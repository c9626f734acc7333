"""Which broker an app uses, and how long it waits for an acknowledgement."""

import re

from celery_queue_lint.model.tasks import Broker
from celery_queue_lint.model.values import Known, Location, Seconds, Source, Unresolved, Value
from celery_queue_lint.python.syntax import nodes as n
from celery_queue_lint.python.syntax.nodes import dotted
from celery_queue_lint.python.syntax.outline import Statement
from celery_queue_lint.python.syntax.source import SourceFile
from celery_queue_lint.python.values.branches import MISSING
from celery_queue_lint.python.values.objects import Unknown
from celery_queue_lint.semantics.launcher_values import launcher_values
from celery_queue_lint.semantics.settings.effective import Settings
from celery_queue_lint.semantics.settings.precedence import (
    NOTHING,
    Candidate,
    Layer,
    absent_if,
    as_name,
    as_number,
    option_of,
    resolve,
)

REDIS = "Redis"
_KINDS = {"redis": REDIS, "rediss": REDIS, "sentinel": REDIS, "sqs": "SQS"}
_KINDS |= dict.fromkeys(("amqp", "amqps", "pyamqp", "librabbitmq"), "RabbitMQ")
_SETS_THE_URL = "BROKER_URL|broker_url"
_VISIBILITY_TIMEOUTS: dict[str, float] = {REDIS: 3600, "SQS": 1800}


def broker_of(settings: Settings, ack_timeout: float | None) -> Broker:
    app = settings.app
    from_environment = app.machine.environment.get("CELERY_BROKER_URL", MISSING)
    layers = [
        settings.layer("broker_transport"),
        [Candidate(from_environment, Source.ENVIRONMENT, app.location, "CELERY_BROKER_URL")],
        [*_of_launchers(settings), NOTHING],
        _or_its_source(settings),
        [Candidate(Unknown("no broker is configured in the project"), at=app.location)],
    ]
    kind = resolve([_kinds(absent_if(layer, lambda v: v is None)) for layer in layers], as_name, "")
    if ack_timeout is not None:
        return Broker(kind, Value.of(Known(ack_timeout, Source.SETTING, None, "ack-timeout")))
    return Broker(kind, _visibility_timeout(settings, kind))


def _of_launchers(settings: Settings) -> Layer:
    """The brokers that a deployment may put in place of the code's. Only schemes are read."""
    machine = settings.app.machine
    if any("BROKER" in name for name in machine.environment):
        return []
    names = {"CELERY_BROKER_URL", *(name for name in machine.variables_read if "BROKER" in name)}
    return _given_to(names, settings)


def _or_its_source(settings: Settings) -> Layer:
    """The URL; if the code gives none, the variable that it is made of, as launchers set it."""
    layer = settings.layer("broker_url")
    if any(isinstance(each.value, str) for each in layer):
        return layer
    machine = settings.app.machine
    found = machine.corpus.statements(
        re.compile(_SETS_THE_URL), machine.corpus.matching(*_SETS_THE_URL.split("|"))
    )
    assignments = [(source, each) for source, each in found if _sets_the_url(source, each)]
    names = {name for source, each in assignments for name in (*each.roots, *source.texts_in(each))}
    read = {name for name in names if isinstance(name, str) and name.endswith("_URL")}
    return _given_to(read, settings) or layer


def _sets_the_url(source: SourceFile, statement: Statement) -> bool:
    match source.node(statement) if statement.kind == "assign" else None:
        case n.Assign([n.Item(_, n.String() as key)]):
            name = str(source.literal(key))
        case n.Assign([target]):
            name = dotted(target)
        case _:
            return False
    return name.lower().endswith("broker_url")


def _given_to(names: set[str], settings: Settings) -> Layer:
    return [
        Candidate(value.partition(":")[0], Source.ENVIRONMENT, Location(path, 1), name)
        for name in sorted(names)
        for value, path in launcher_values(settings.app.machine.corpus, name)
        if "://" in value and "$" not in value.partition(":")[0]
    ]


def _kinds(layer: Layer) -> Layer:
    """Keep only the scheme of each URL. It is often known where the host is not."""
    found = []
    for each in layer:
        text = each.value.template if isinstance(each.value, Unknown) else each.value
        scheme = text.partition(":")[0].partition("+")[0].lower() if isinstance(text, str) else ""
        if scheme in _KINDS or isinstance(each.value, str):
            each = each._replace(value=_KINDS.get(scheme, "another broker"))
        found.append(each)
    return found


def _visibility_timeout(settings: Settings, kind: Value[str]) -> Seconds:
    if kind.unresolved:
        return Value(unresolved=kind.unresolved)
    given = [
        each._replace(label="visibility_timeout")
        for setting in settings.layer("broker_transport_options")
        for each in (
            [setting]
            if isinstance(setting.value, Unknown)
            else option_of([setting], "visibility_timeout")
        )
    ]
    timeouts = []
    for known in kind.options:
        default = _VISIBILITY_TIMEOUTS.get(known.value)
        predefined = option_of(settings.layer("broker_transport_options"), "predefined_queues")
        if known.value == "SQS" and any(each.value is not MISSING for each in predefined):
            reason = "predefined SQS queues keep their own visibility timeout"
            return Value(unresolved=Unresolved(reason, predefined[0].at, "set `ack-timeout`"))
        timeouts.append(resolve([given if default else [NOTHING]], as_number, default))
    return Value.union(timeouts)
