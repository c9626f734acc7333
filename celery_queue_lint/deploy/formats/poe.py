"""The tasks of Poe the Poet. Like a Makefile's, they are loose commands."""

import re
from collections.abc import Iterator

from celery_queue_lint.deploy import sections
from celery_queue_lint.deploy.launcher_files import LauncherFiles, matching
from celery_queue_lint.deploy.purpose import is_for_development
from celery_queue_lint.deploy.service import Service
from celery_queue_lint.deploy.yaml_data import as_list, as_mapping, as_text, dig
from celery_queue_lint.model.values import HOLE
from celery_queue_lint.text.patterns import lazy_regex

_DEVELOPMENT_SERVER = lazy_regex(r"--reload\b|\brunserver\b")
find = matching(lazy_regex(r"(?m)^[ \t]*\[tool\.poe\b"))


def read(path: str, launchers: LauncherFiles) -> Iterator[Service]:
    poe = as_mapping(dig(sections.toml(path, launchers), "tool", "poe"))
    # Beside a development server, a worker says nothing of which others production has.
    is_for_a_laptop = bool(_DEVELOPMENT_SERVER.search(str(poe.get("tasks"))))
    for name, given in as_mapping(poe.get("tasks")).items():
        task = given if isinstance(given, dict) else {"cmd": given}
        env: dict[str, str] = {}
        hidden = False
        for holder in (poe, task):
            for wanted in as_list(holder.get("envfile")):
                source = launchers.beside(path, as_text(wanted))
                env |= launchers.variables_in(source) if source else {}
                hidden = hidden or not source
            for key, value in as_mapping(holder.get("env")).items():
                env[key] = as_text(dig(value, "default") or value)
        env |= {as_text(dig(each, "name") or each): HOLE for each in as_list(task.get("args"))}
        header = f"tasks.{name}]"
        kind = "shell" if "shell" in task else "cmd"
        if isinstance(command := task.get(kind), str):
            yield Service(
                command if kind == "shell" else re.sub(r"(?:\s#.*|\\)?\n", " ", command),
                sections.place_of_key(path, launchers, header, kind)
                if header in launchers.text(path)
                else sections.place_of_key(path, launchers, "[tool.poe.tasks]", name),
                name,
                env=env,
                hidden_env=hidden,
                development=is_for_development(name),
                partial=is_for_a_laptop,
                profiles=frozenset([name]),
                makeshift=True,
            )
