"""supervisord's configuration."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase

from celery_queue_lint.deploy import images, sections
from celery_queue_lint.deploy.launch import UNSET, count_in
from celery_queue_lint.deploy.launcher_files import DATA_ENDINGS, LauncherFiles
from celery_queue_lint.deploy.service import Service
from celery_queue_lint.deploy.yaml_data import as_words
from celery_queue_lint.model.values import HOLE
from celery_queue_lint.text.patterns import lazy_regex

_INCLUDE = lazy_regex(r"(?m)^\[include\][^\[]*?^files\s*[=:](.*)")
_PAIR = lazy_regex(r"""(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^,\s]*))""")
_PROGRAM = lazy_regex(r"(?m)^[ \t]*\[program:")


def find(path: str, launchers: LauncherFiles) -> list[str]:
    """A ConfigMap or a playbook may hold such a file."""
    is_holder = path.endswith(DATA_ENDINGS)
    return [path] if not is_holder and _PROGRAM.search(launchers.files.text(path)) else []


def read(path: str, launchers: LauncherFiles) -> Iterator[Service]:
    config = sections.ini(path, launchers)
    main = path if "supervisord" in config else _includer(path, launchers)
    # Fragments whose main file is not in the project are included together, as conf.d is.
    group = main or posixpath.dirname(path) or "."
    daemon = sections.ini(main, launchers).get("supervisord", {}) if main else {}
    image = images.presumed(launchers)
    is_its_own = "supervisord" in " ".join((*image.entrypoint, *image.command))
    inherited = {**(image.env if is_its_own else {}), **launchers.env}
    shared = _environment(daemon.get("environment", ""), inherited)
    for section, program in config.items():
        kind, _, name = section.partition(":")
        if kind == "program" and "command" in program:
            at = sections.place_of_key(path, launchers, f"[{section}]", "command")
            env = shared | _environment(program.get("environment", ""), inherited)
            words = as_words(_expand(program["command"], {**inherited, **env}, name), at)
            replicas = count_in(program.get("numprocs", "1"))
            yield Service(words, at, name, group, env, replicas=replicas)


def _includer(path: str, launchers: LauncherFiles) -> str | None:
    """The main file whose `[include]` names this one. Its folders may be a container's."""
    for main in launchers.candidates:
        if b"[include]" in launchers.files.read(main) and (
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
