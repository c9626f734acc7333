"""The network calls that wait for ever unless they are given a timeout."""

from celery_queue_lint.python.values.arguments import Arguments
from celery_queue_lint.python.values.objects import Unknown

_VERBS = ("get", "post", "put", "patch", "delete", "head", "options", "request")
_SESSIONS = ("requests.Session", "requests.session", "requests.sessions.Session")
# Each with the position at which it takes a timeout, if it does.
_OF_SOCKETS = {
    "urllib.request.urlopen": 2,
    "smtplib.SMTP": 3,
    "smtplib.SMTP_SSL": None,
    "ftplib.FTP": 4,
    "http.client.HTTPConnection": 2,
    "http.client.HTTPSConnection": None,
    "socket.create_connection": 1,
}
MODULES = r"(?:import|from)\s+(?:requests|httpx|urllib|smtplib|ftplib|http|socket)\b"
PATCH = r"\.(?:send|request)\s*=[^=]"
NAMES = frozenset((*_VERBS, *(name.rpartition(".")[2] for name in _OF_SOCKETS)))


def hanging_call(callee: Unknown, arguments: Arguments, *, sockets_time_out: bool) -> str:
    """Its name, if it surely has no timeout. requests overrides the sockets' default."""
    session = callee.owner.made_by if callee.owner else None
    name = (
        f"requests.Session.{callee.attribute_name}"
        if session and session.name in _SESSIONS
        else callee.name
    )
    library, _, verb = name.rpartition(".")
    if arguments.rest or arguments.keywords.rest:
        return ""
    if name in _OF_SOCKETS:
        return "" if sockets_time_out or arguments.has(_OF_SOCKETS[name], "timeout") else name
    defaults = {"requests": None, "requests.Session": None, "httpx": 5}
    if library in defaults and verb in _VERBS:
        return name if arguments.get(None, "timeout", defaults[library]) is None else ""
    return ""


def patches_requests(use: str) -> bool:
    """That is how a project gives every call of requests a default timeout."""
    return use.endswith(("HTTPAdapter.send=", "Session.request=", "Session.send="))
