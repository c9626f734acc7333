"""Hands each file that may launch a worker to the reader of its format."""

import posixpath
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from celery_queue_lint.deploy import aliases, mentions, relevance, remote, unread
from celery_queue_lint.deploy.launch import Launch
from celery_queue_lint.deploy.launcher_files import (
    DATA_ENDINGS,
    TEMPLATE_ENDING,
    LauncherFiles,
    line_at,
)
from celery_queue_lint.deploy.purpose import (
    is_sample,
    is_set_for_development,
    logs_everything,
    names_a_stage,
    seems_for_a_laptop,
)
from celery_queue_lint.deploy.service import MalformedError, Service
from celery_queue_lint.model.values import HOLE, Location, Unreadable
from celery_queue_lint.text.patterns import lazy_regex

if TYPE_CHECKING:
    from celery_queue_lint.deploy.formats.table import Format

candidates = relevance.usual_launchers
_NO_BEARING: dict[str, Any] = {
    "bases": (),
    "partial": False,
    "development": False,
    "makeshift": False,
}
_OTHER_LANGUAGE = lazy_regex(rb"#![^\n]*(?:python|ruby|perl|node)")
_EXPORTERS = (b"celery-exporter", b"celery_exporter", b"celery-prometheus")
_EXPORTER = lazy_regex(rf"(?m)^[^#\n]*(?:{b'|'.join(_EXPORTERS).decode()})")


class Survey:
    def __init__(self, launchers: LauncherFiles) -> None:
        self.launchers = launchers
        self.launches: list[Launch] = []
        self.unreadable: list[Unreadable] = []
        self._followed: dict[str, list[Launch]] = {}
        self._usual = launchers.candidates
        launchers.candidates = relevance.every_launcher(launchers)
        launchers.relevant = relevance.relevant(launchers)

    def run(self) -> None:
        launchers = self.launchers
        self.launches += remote.workers(launchers)
        if not launchers.relevant:
            return
        # Imported late: a project without launchers needs neither a YAML nor a shell parser.
        from celery_queue_lint.deploy import ansible
        from celery_queue_lint.deploy.formats import celeryd
        from celery_queue_lint.deploy.formats.table import FORMATS

        launchers.evaluate = ansible.value_of
        entries: dict[str, Format] = {}
        unknown, silent = [], []
        for path in sorted(launchers.relevant - _second_names(launchers.files.inventory.aliases)):
            is_program = _OTHER_LANGUAGE.match(launchers.files.read(path))
            found = ((each, each.find(path, launchers)) for each in FORMATS if not is_program)
            if first := next((dict.fromkeys(paths, each) for each, paths in found if paths), None):
                entries |= first
            else:
                unknown.append(path)
        for path in sorted(entries):
            launches = self._read(path, entries[path].read)
            self.launches += launches
            # A template's own logic may hide a command from the reader.
            may_hide = TEMPLATE_ENDING.search(path) or celeryd.find(path, launchers)
            unknown += [path] if may_hide and not launches else []
            may_hold_more = launchers.is_script(path) or path.endswith(DATA_ENDINGS)
            if may_hold_more and not may_hide and not any(each.words for each in launches):
                silent.append(path)
        self.launches += [each for path in unknown for each in self._unread(path)]
        explained = self._explained()
        unexplained = (path for path in silent if path not in explained)
        self.launches += [each for path in unexplained for each in self._never_reached(path)]
        faults = {
            Location(e.path, e.line): str(e) for e in launchers.faults if not is_sample(e.path)
        }
        self.unreadable = [Unreadable(reason, at) for at, reason in faults.items()]

    def _read(
        self, path: str, read: Callable[[str, LauncherFiles], Iterable[Service]]
    ) -> list[Launch]:
        from celery_queue_lint.deploy.formats import script

        launchers, launches = self.launchers, []
        before, is_read = len(launchers.faults), False
        try:
            for service in read(path, launchers):
                if service.unread:
                    launches.append(Launch((), {}, service, service.location))
                else:
                    launches += self._follow(service, is_script=read is script.read)
            is_read = True
        except MalformedError as error:
            broken = error.path or path
            if not launches and _is_template(broken, path, launchers):
                reason = f"it is a template, which gives {error}"
                at, folder = Location(broken, error.line), posixpath.dirname(broken) or "."
                service = Service("", at, group=folder, unread=reason)
                is_alone = broken == path and not _is_on_topic(path, launchers)
                return [] if is_alone else [Launch((), {}, service, service.location)]
            launchers.faults.append(MalformedError(str(error), error.line, broken))
        except RecursionError:
            launchers.faults.append(MalformedError("it is nested too deeply", 1, path))
        is_spare = bool(launches) and seems_for_a_laptop(path, launchers.files.text(path))
        launches = [_as_makeshift(each, path, is_spare=is_spare) for each in launches]
        own = path.removesuffix("Chart.yaml")  # A chart goes on past a broken template.
        if is_read and not any(each.path.startswith(own) for each in launchers.faults[before:]):
            return launches
        # The workers that were read before the fault are not a whole deployment.
        return [replace(each, service=replace(each.service, partial=True)) for each in launches]

    def _follow(self, service: Service, *, is_script: bool) -> list[Launch]:
        """Overlays and values files repeat most services of their base."""
        from celery_queue_lint.deploy.chain import follow

        alike = replace(service, group=service.group and HOLE, **_NO_BEARING)
        if (key := repr(alike)) not in self._followed:
            self._followed[key] = follow(service, self.launchers, is_script=is_script)
        own = {name: getattr(service, name) for name in ("group", *_NO_BEARING)}
        return [replace(e, service=replace(e.service, **own)) for e in self._followed[key]]

    def _unread(self, path: str) -> list[Launch]:
        from celery_queue_lint.deploy.formats import celeryd, foreign

        launchers = self.launchers
        if path in launchers.environment_files or any(path in e.through for e in self.launches):
            return []
        if celeryd.find(path, launchers):
            return self._read(path, celeryd.read)
        text = launchers.files.text(path)
        line = unread.worker_in(aliases.spelt_out(text, launchers))
        may_start_one = line or foreign.runs_own_program(path, text)
        found = self._read(path, foreign.read) if may_start_one else []
        whole = [each for each in found if each.words]
        if not (line := line or next((each.service.location.line for each in whole), None)):
            # Whether a Python program starts a worker is told later.
            return [each for each in found if any(p.endswith(".py") for p in each.through)]
        reason = (
            "its format is not read, beyond the commands that stand whole in it"
            if whole
            else "it seems to start a worker, in a format that is not read"
        )
        service = Service("", Location(path, line), unread=reason)
        return [Launch((), {}, service, service.location), *whole]

    def _explained(self) -> set[str]:
        """The files that a worker, a doubt or a fault already speaks for."""
        told = (e for e in self.launches if e.words or e.doubt or e.service.unread)
        return {
            *(inner for each in self.launches if not each.beat for inner in each.through),
            *(at.path for each in told for at in (each.origin, each.service.location)),
            *(each.path for each in self.launchers.faults),
        }

    def _never_reached(self, path: str) -> list[Launch]:
        """A command in a function that is called by a computed name, or in a manifest's data."""
        from celery_queue_lint.deploy.formats import celeryd

        text = self.launchers.files.text(path)
        if celeryd.is_init_script(text):
            return []
        parts = (mentions.without_messages(text), *mentions.written_by(text))
        line = next(filter(None, map(unread.worker_in, parts)), None)
        reason = "it holds a worker's command that cannot be followed"
        is_script = self.launchers.is_script(path)
        service = Service("", Location(path, line or 1), unread=reason, makeshift=is_script)
        return [Launch((), {}, service, service.location)] if line else []

    def exporters(self) -> list[Location]:
        found = []
        for path in self._usual:
            content = self.launchers.files.read(path)
            if any(map(content.__contains__, _EXPORTERS)):
                text = self.launchers.files.text(path)
                if mention := _EXPORTER.search(text):
                    found.append(Location(path, line_at(text, mention.start())))
        return found


def _is_template(path: str, entry: str, launchers: LauncherFiles) -> bool:
    """Whether something fills it in first. A chart's templates have been, so they are broken."""
    has_tags = not entry.endswith("Chart.yaml") and launchers.is_filled_in(path)
    return bool(has_tags or TEMPLATE_ENDING.search(path))


def _is_on_topic(path: str, launchers: LauncherFiles) -> bool:
    """Whether it speaks of a worker, or names a script that leads to one."""
    scripts = map(posixpath.basename, filter(launchers.is_script, launchers.relevant))
    text = launchers.files.text(path).lower()
    return any(word.lower() in text for word in ("celery", "worker", *scripts))


def _second_names(links: Mapping[str, str]) -> set[str]:
    """Of a link and its file, the one whose name says more of production is read."""
    return {
        file if is_sample(file) or (names_a_stage(link) and not names_a_stage(file)) else link
        for link, file in links.items()
    }


def _as_makeshift(launch: Launch, path: str, *, is_spare: bool) -> Launch:
    group = launch.service.group
    is_by_hand = not (group or launch.service.is_first_process)
    is_spare |= is_set_for_development(launch.env) or (is_by_hand and logs_everything(launch.words))
    is_one = is_spare and group in ("", path)
    return replace(launch, service=replace(launch.service, makeshift=True)) if is_one else launch
