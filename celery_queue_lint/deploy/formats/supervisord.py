"""supervisord's configuration."""

import configparser
import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase

from celery_queue_lint.deploy.launch import UNSET, count_in
from celery_queue_lint.deploy.launcher_files import LauncherFiles
from celery_queue_lint.deploy.service import MalformedError, Service
from celery_queue_lint.model.values import HOLE, Location

_INCLUDE = re.compile(r"(?m)^\[include\][^\[]*?^files\s*[=:](.*)")
_PAIR = re.compile(r"""(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^,\s]*))""")


def read(path: str, launchers: LauncherFiles) -> Iterator[Service]:
    text = launchers.text(path)
    parser = configparser.RawConfigParser(inline_comment_prefixes=(";", "#"), strict=False)
    try:
        parser.read_string(text)
    except configparser.Error as error:
        line = getattr(error, "lineno", None) or getattr(error, "errors", [(1,)])[0][0]
        raise MalformedError("invalid INI syntax", line) from error
    # Files without a [supervisord] section are included together, as conf.d is.
    folder = posixpath.dirname(path) or "."
    group = path if parser.has_section("supervisord") else _includer(path, launchers) or folder
    shared = _environment(parser.get("supervisord", "environment", fallback=""), launchers.env)
    for section in parser.sections():
        kind, _, name = section.partition(":")
        program = parser[section]
        if kind != "program" or "command" not in program:
            continue
        start = max(text.find(f"[{section}]"), 0)
        key = re.compile(r"(?mi)^[ \t]*command\s*[=:]").search(text, start)
        at = Location(path, text.count("\n", 0, key.start() if key else start) + 1)
        env = shared | _environment(program.get("environment", ""), launchers.env)
        try:
            words = shlex.split(_expand(program["command"], {**launchers.env, **env}, name))
        except ValueError as error:
            raise MalformedError("a command's quotes are not closed", at.line) from error
        replicas = count_in(program.get("numprocs", "1"))
        yield Service(tuple(words), at, name, group, env, replicas=replicas)


def _includer(path: str, launchers: LauncherFiles) -> str | None:
    """The main file whose `[include]` names this one. Its folders may be a container's."""
    for main in launchers.candidates:
        if main.endswith((".conf", ".ini")) and (
            found := _INCLUDE.search(launchers.files.text(main))
        ):
            depth = 1 if path.startswith(posixpath.dirname(main)) else 2
            endings = ("/".join(glob.split("/")[-depth:]) for glob in found[1].split())
            if any(fnmatchcase(f"/{path}", f"*/{ending}") for ending in endings):
                return main
    return None


def _environment(text: str, known: Mapping[str, str]) -> dict[str, str]:
    return {name: _expand("".join(value), known, HOLE) for name, *value in _PAIR.findall(text)}


def _expand(text: str, env: Mapping[str, str], program: str) -> str:
    def substitute(found: re.Match[str]) -> str:
        name = found[1] or ""
        if name.startswith("ENV_"):
            return env.get(name[4:], UNSET)
        return {"": "%", "program_name": program}.get(name, HOLE)

    return re.sub(r"%(?:%|\((\w+)\)\d*[sd])", substitute, text)
