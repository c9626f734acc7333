"""The commands that a project installs, and those of them that are its own name for `celery`."""

import re

from celery_queue_lint.deploy.launcher_files import LauncherFiles
from celery_queue_lint.text.patterns import lazy_regex

_ENTRY_POINT = lazy_regex(r"""([\w-]+)["']? *= *["']?([A-Za-z_][\w.]*):[A-Za-z_]""")
_HANDS_OVER = lazy_regex(
    rb"""(?mx) ^[ \t]+ (?:return[ ])? \w*(?:app|celery)\w* \.start \(
    (?: argv= )? (?: (?:sys\.)?argv (?:\[1:\])? )? \)"""
)


def console_scripts(_: str, launchers: LauncherFiles) -> dict[str, str]:
    """The module that each of the project's own commands runs."""
    files = launchers.files
    paths = (p for p in files.paths if p.endswith(("pyproject.toml", "setup.py", "setup.cfg")))
    return {name: module for p in paths for name, module in _ENTRY_POINT.findall(files.text(p))}


def of_celery(_: str, launchers: LauncherFiles) -> frozenset[str]:
    """Such a command's module hands its arguments to `app.start`."""
    found = set()
    for name, module in launchers.once(console_scripts, "").items():
        endings = [f"/{module.replace('.', '/')}{end}" for end in (".py", "/__init__.py")]
        paths = (
            p
            for ending in endings
            for p in launchers.all_by_ending(ending, "")
            if f"/{p}".endswith(ending)
        )
        texts = map(launchers.files.read, paths)
        if module == "celery.__main__" or any(
            b"elery" in t and _HANDS_OVER.search(t) for t in texts
        ):
            found.add(name)
    return frozenset(found - {"celery"})


def spelt_out(text: str, launchers: LauncherFiles) -> str:
    """The text with `celery` for each such name that an option or a subcommand follows."""
    for name in launchers.once(of_celery, ""):
        text = re.sub(rf"(?<![\w.-]){name}(?= +(?:worker|multi|beat|-\w))", "celery", text)
    return text
