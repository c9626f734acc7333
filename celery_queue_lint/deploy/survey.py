"""Picks the files that may launch a worker, and hands each to the reader of its format.

Readers are imported only when needed: most runs need neither a YAML nor a shell parser.
"""

import posixpath
import re
from collections.abc import Callable, Iterable
from importlib import import_module

from celery_queue_lint.deploy.formats import dockerfile
from celery_queue_lint.deploy.launch import Launch
from celery_queue_lint.deploy.launcher_files import TEMPLATE_ENDING, LauncherFiles
from celery_queue_lint.deploy.service import MalformedError, Service
from celery_queue_lint.model.values import Location, Unreadable

Reader = Callable[[str, LauncherFiles], Iterable[Service]]

_CANDIDATE_NAME = re.compile(
    r".*\.(?:ya?ml|tpl|mk|env|(?:sh|bash|conf|ini|service|ya?ml)(?:\.(?:j2|jinja2?|te?mpl\w*))?)"
    r"|[^.]+|Procfile.*|fly.*\.toml|(?i:(?:docker|container)file.*|.*\.dockerfile)"
)
_CANDIDATE_JSON = re.compile(r"(?i)task|ecs|container|worker|celery|aws|deploy")
_NEVER_LAUNCHERS = (".py", ".html", ".js", ".ts", ".tsx", ".css", ".png", ".svg", ".po", ".mo")
_IN_FOLDERS = (".yml", ".yaml", ".service", ".conf", ".ini", ".json")
_WORKER = re.compile(rb"worker\b(?<!\wworker)|multi\b(?<!\wmulti)")
_OPEN_COMMAND = re.compile(rb"""celery(?:["', ]+(?:-A|--app|"?\$)|["']\])""")
# In a script, not a part of a name such as `celery-worker`, nor a word of a comment or a message.
_WORKER_ARGUMENT = re.compile(
    r"""(?ma)^(?![ \t]*(?:#|echo (?![^\n]*celery -)))"""
    r"""[^\n]*?(?<![\w./-])(?:worker|multi)(?![\w./-])"""
)
_STARTS_WORKER = re.compile(
    r"""(?m)^[^#\n]*celery(?=["',\s])(?:[^\n]*|[\s\S]{0,200}?)[\s"']worker\b"""
)
_RUNS_WORKER = re.compile(r"(?m)^[^#\n]*celery\s(?:[^\n]|(?<=\\)\n){0,500}?(?<=\s)worker\b")
_EXPORTER = re.compile(r"(?m)^[^#\n]*(?:celery[-_]exporter|celery-prometheus)")
_BY_NAME = {
    "procfile": re.compile(r"(?:^|/)Procfile[^/]*$"),
    "dockerfile": dockerfile.NAME,
    "makefile": re.compile(r"(?:^|/)(?:GNUm|M|m)akefile$|\.mk$"),
    "systemd": re.compile(r"\.service$"),
    "fly": re.compile(r"\.toml$"),
    "render": re.compile(r"(?:^|/)render\.ya?ml$"),
}
_BY_CONTENT = (
    ("supervisord", (".conf", ".ini"), re.compile(r"\[program:")),
    (
        "ecs",
        (".json", ".yml", ".yaml"),
        re.compile(r'ontainerDefinitions|\A\s*\[\s*\{[^\0]*"image"'),
    ),
    ("compose", (".yml", ".yaml"), re.compile(r"\n(?:services|include):")),
    ("kubernetes", (".yml", ".yaml"), re.compile(r"containers:(?<=[\s{]containers:)")),
    (
        "manifest",
        (".yml", ".yaml"),
        re.compile(r"\n *(?:- )?(?:applications|podSpec|workers):"),
    ),
)


def candidates(launchers: LauncherFiles) -> list[str]:
    files = launchers.files
    return [
        p
        for p in files.paths
        if not p.endswith(_NEVER_LAUNCHERS)
        and (
            _CANDIDATE_JSON.search(p)
            if p.endswith(".json")
            else _CANDIDATE_NAME.fullmatch(p.rpartition("/")[2])
        )
        and files.is_checked(p)
    ]


class Survey:
    def __init__(self, launchers: LauncherFiles) -> None:
        self.launchers = launchers
        self.launches: list[Launch] = []
        self.unreadable: list[Unreadable] = []
        launchers.relevant = self._find_relevant()

    def _find_relevant(self) -> set[str]:
        """Files that mention a worker, and files that mention those."""
        read = self.launchers.files.read
        paths = self.launchers.candidates
        found = {p for p in paths if b"celery" in read(p).lower() and self._names_worker(p)}
        fresh = found
        while fresh:
            names = {posixpath.basename(p) for p in fresh if self.launchers.is_script(p)}
            data = {posixpath.basename(p) for p in fresh if p.endswith((".yml", ".yaml", ".env"))}
            for path in filter(dockerfile.NAME.search, fresh):
                names |= {
                    "build:",
                    *re.findall(r"(?mi)^COPY .* \S*/(\S+)$", self.launchers.files.text(path)),
                }
                names |= {"args:"} if b"ENTRYPOINT" in read(path) else set()
                data |= {"worker", "QUEUE"}
            others = [p for p in paths if p not in found]
            # A script that names a Compose file only drives it, as an installer does.
            fresh = self._naming(names, others) | self._naming(
                data, [p for p in others if p.endswith((".yml", ".yaml", ".service"))]
            )
            found = found | fresh
        # A folder of manifests or units is one deployment, however each starts its worker.
        folders = {posixpath.dirname(p) for p in found if p.endswith(_IN_FOLDERS)}
        beside = [p for p in paths if p.endswith(_IN_FOLDERS) and posixpath.dirname(p) in folders]
        return found | self._naming({"worker"}, beside)

    def _names_worker(self, path: str) -> bool:
        content = self.launchers.files.read(path)
        if not _WORKER.search(content):
            # The word `worker` may come from whatever runs this file, or sources it.
            is_run = self.launchers.is_script(path) or dockerfile.NAME.search(path)
            return bool(is_run and _OPEN_COMMAND.search(content))
        if self.launchers.is_script(path):
            return bool(_WORKER_ARGUMENT.search(self.launchers.files.text(path)))
        return True

    def _naming(self, names: set[str], paths: list[str]) -> set[str]:
        needles = [name.encode(errors="replace") for name in names]
        return {
            p for p in paths if any(needle in self.launchers.files.read(p) for needle in needles)
        }

    def run(self) -> None:
        charts = [
            path for path in self.launchers.candidates if posixpath.basename(path) == "Chart.yaml"
        ]
        in_charts = tuple(posixpath.join(posixpath.dirname(each), "templates/") for each in charts)
        for chart in charts:
            self._read_chart(chart)
        overridden = {
            re.sub(r"\.override(\.ya?ml)$", r"\1", path) for path in self.launchers.relevant
        }
        for path in sorted(
            self.launchers.relevant | overridden.intersection(self.launchers.candidates)
        ):
            if path.startswith(in_charts):
                continue
            if name := self._format_of(path):
                self._read(path, import_module(f"{__package__}.formats.{name}").read)
            elif self.launchers.is_script(path):
                self._read(path, _script)

    def _format_of(self, path: str) -> str | None:
        plain = TEMPLATE_ENDING.sub("", path)
        by_name = (name for name, pattern in _BY_NAME.items() if pattern.search(plain))
        by_content = (
            name
            for name, endings, pattern in _BY_CONTENT
            if plain.endswith(endings) and pattern.search("\n" + self.launchers.files.text(path))
        )
        return next(by_name, None) or next(by_content, None)

    def _read_chart(self, path: str) -> None:
        folder = path.removesuffix("Chart.yaml")
        own = [each for each in self.launchers.candidates if each.startswith(folder)]
        if self.launchers.relevant.isdisjoint(own):
            return
        from celery_queue_lint.deploy.formats.helm import Chart

        chart = Chart(path, self.launchers)
        try:
            chart.load_values()
        except MalformedError as error:
            self.unreadable.append(
                Unreadable(str(error), Location(chart.values_path or path, error.line))
            )
            return
        chart.prepare()
        for template in chart.templates:
            text = self.launchers.files.text(template)
            is_workload = (
                "containers" in text or "kind:" not in text or "kind: Deployment\n" in text
            )
            if is_workload and template.endswith((".yaml", ".yml")):
                self._read(template, chart.read)

    def _read(self, path: str, reader: Reader) -> None:
        from celery_queue_lint.deploy.chain import follow

        try:
            for service in reader(path, self.launchers):
                self.launches += follow(service, self.launchers, is_script=reader is _script)
        except (MalformedError, RecursionError) as error:
            text = self.launchers.files.text(path)
            mention = _RUNS_WORKER if reader is _script else _STARTS_WORKER
            if mention.search(text[:200_000]) or mention.search(text[-200_000:]):
                reason = (
                    str(error) if isinstance(error, MalformedError) else "it is nested too deeply"
                )
                self.unreadable.append(
                    Unreadable(reason, Location(path, getattr(error, "line", 1)))
                )

    def exporters(self) -> list[Location]:
        found = []
        for path in self.launchers.candidates:
            content = self.launchers.files.read(path)
            if b"exporter" in content or b"-prometheus" in content:
                lines = self.launchers.files.text(path).split("\n")
                numbers = (n for n, line in enumerate(lines, 1) if _EXPORTER.match(line[:500]))
                found += [Location(path, n) for n in [next(numbers, 0)] if n]
        return found


def _script(path: str, launchers: LauncherFiles) -> Iterable[Service]:
    return [Service(launchers.text(path), Location(path, 1))]
