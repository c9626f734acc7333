"""Picks the files to open as launchers. It errs towards too many; the readers decide."""

import posixpath
import re

from celery_queue_lint.deploy import aliases
from celery_queue_lint.deploy.launcher_files import DATA_ENDINGS, LauncherFiles
from celery_queue_lint.deploy.purpose import is_task_runner, is_tooling
from celery_queue_lint.text.patterns import lazy_regex

_USUAL_NAME = lazy_regex(
    r"""(?x) [^.]+ | Procfile.* | fly.*\.toml | (?i: (?:docker|container)file.* | .*\.dockerfile )
    | .*\.(?: tpl | mk | env | (?:sh|bash|conf|ini|service|ya?ml) (?:\.(?:j2|jinja2?|te?mpl\w*))? )
    """
)
_USUAL_JSON = lazy_regex(r"(?i)task|ecs|container|worker|celery|aws|deploy")
_NEVER_LAUNCHERS = frozenset(
    """py pyi pyc pyx ipynb html htm css scss sass less vue svelte jsx tsx map c h cc cpp go rs
    java kt swift php cs sql graphql proto png jpg jpeg gif svg ico webp avif bmp tif tiff pdf mp3
    mp4 webm wav ogg woff woff2 ttf otf eot zip gz tgz bz2 xz tar whl jar so bin wasm db sqlite3
    po pot mo xlf md mdc mdx markdown rst txt adoc tex org puml drawio gotmpl csv tsv xml xsd
    xls xlsx doc docx har jsonl ndjson geojson sarif log lock snap
    patch diff pem crt key eml""".split()  # noqa: SIM905
)
_PROGRAMS = ("js", "mjs", "cjs", "ts", "rb")
_INFRASTRUCTURE = lazy_regex(r"(?i)infra|cdk|k8s|kube|pulumi|ecosystem|pm2|recipes/|(?:^|/)deploy/")
_ASSETS = frozenset(
    """locale locales i18n translations static assets public fixtures unittests testdata
    test_data""".split()  # noqa: SIM905
)
_PROSE = lazy_regex(
    r"(?i)(?:^|/)(?:readme|change(?:s|log)|history|news|install|todo|notes|notice|license)$"
    r"|\.(?:md|rst)\.[^/]*$"
)
_JSON_HEAD = 2048
_JSON_START = lazy_regex(
    rb"""(?x) "(?: apiVersion | services | apps | startCommand | Resources | containerDefinitions
    | AWSTemplateFormatVersion | family | taskDefinition\w* )" \s*:
    | \A\W*\[ \s*\{ [^{}]* "(?:image|command|essential)" \s*:"""
)
_DATA = lazy_regex(
    r"[-.]lock\.\w+$|\.schema\.json$|(?:^|/)crds/|(?:^|/)[\w-]+\.in$|\.(?:dist|egg)-info/"
)
_IN_FOLDERS = (*DATA_ENDINGS, ".service", ".conf", ".ini")
_PROCESS = lazy_regex(
    rb"worker(?:_main)?\b|beat\b(?<!heartbeat)|multi\b|celeryd|CELERYD_(?:NODES|CHDIR)"
)
_OPEN_COMMAND = lazy_regex(rb"""celery(?:["', ]+(?:-A|--app|"?\$)|["']\])""")
_MANIFEST_MARKS = (
    *(b"services:", b'services":', b"include:", b"containers:", b'containers":'),
    b"container_definitions",
    *(b"ontainerDefinitions", b"applications:", b"podSpec:", b"workers:", b"  docker:"),
    *(b"[Service]", b"[program:", b"[watcher:", b"[processes]", b"[uwsgi]", b"startCommand"),
)
_PROCESS_IN_SCRIPT = lazy_regex(
    r"""(?max) ^(?![ \t]*(?: \# | echo[ ](?![^\n]*celery[ ]-) ))  # no comment or message
    [^\n]*? (?: (?<![\w./-]) | (?<=bin/) (?=celery) )
    (?:worker|multi|beat|celeryd(?:[_-]multi|_detach)?|celerybeat|CELERYD_NODES)
    (?![\w./-])  # no part of a name
    """
)
_OPEN_LINE = lazy_regex(r"""(?m)^[^#\n]*celery (?:-A \S+ |--app\S* )*["']?\$[{@*1]""")
_CALLS = lazy_regex(r"(?i)(?:docker|container|make)file|\.(?:mk|tpl|toml|ini)$|values|manifest")
_TARGET = lazy_regex(r"(?m)^([\w-]*(?:celery|worker)[\w-]*):(?!=)")
_BUILDS_IMAGE = lazy_regex(rb"(?im)^FROM ")


def usual_launchers(launchers: LauncherFiles) -> list[str]:
    """The files whose names are those of launchers."""
    files = launchers.files
    return [
        path
        for path in files.paths
        if path.rpartition(".")[2] not in _NEVER_LAUNCHERS
        and (
            _USUAL_JSON.search(path)
            if path.endswith(".json")
            else _USUAL_NAME.fullmatch(path.rpartition("/")[2])
        )
        and files.is_checked(path)
    ]


def every_launcher(launchers: LauncherFiles) -> list[str]:
    """Any file that is not source code, prose, an asset or plain data may be one."""
    files, usual = launchers.files, set(launchers.candidates)

    def may_be_one(path: str) -> bool:
        ending = path.rpartition(".")[2].lower()
        if ending in _NEVER_LAUNCHERS or (ending in _PROGRAMS and not _INFRASTRUCTURE.search(path)):
            return False
        if (path not in usual or ending == "json") and _ASSETS.intersection(path.split("/")[:-1]):
            return False
        if _DATA.search(path) or (path not in usual and not files.is_checked(path)):
            return False
        if ending == "json":
            is_named = (path in usual or is_task_runner(path)) and b"celery" in files.read(path)
            return is_named or bool(_JSON_START.search(files.read(path, _JSON_HEAD)))
        return True

    return list(filter(may_be_one, files.paths))


def relevant(launchers: LauncherFiles) -> set[str]:
    """Files that mention a worker or a scheduler, and files that mention those."""
    read = launchers.files.read
    paths = [
        path
        for path in launchers.candidates
        if not is_tooling(path) and not _PROSE.search(path) and b"\0" not in read(path)
    ]

    def naming(names: set[str], among: list[str]) -> set[str]:
        needles = [name.encode(errors="replace") for name in names]
        return {path for path in among if any(needle in read(path) for needle in needles)}

    manifests = [p for p in paths if not launchers.is_script(p) and _is_manifest(p, read(p))]
    callers = [p for p in paths if launchers.is_script(p) or _CALLS.search(p)] + manifests
    found = fresh = {path for path in paths if _names_process(path, launchers)}
    while fresh:
        names = {posixpath.basename(p) for p in fresh if launchers.is_script(p)}
        names |= {name.replace(".template", "").removesuffix(".j2") for name in names}
        data = {posixpath.basename(p) for p in fresh if p.endswith((*DATA_ENDINGS, ".env"))}
        for path in fresh:
            if "makefile" in path.lower():
                names |= {f"make {each}" for each in _TARGET.findall(launchers.files.text(path))}
            if not launchers.is_script(path) and _BUILDS_IMAGE.search(read(path)):
                names |= set(re.findall(r"(?mi)^COPY .* \S*/(\S+)$", launchers.files.text(path)))
                data |= {"build", "image", "Image", "[processes]"}
        # A script that names a Compose file only drives it, as an installer does.
        fresh = (naming(names, callers) | naming(data, manifests)) - found
        found = found | fresh
    # A folder of manifests or units is one deployment, however each starts its worker.
    folders = {posixpath.dirname(p) for p in found if p.endswith(_IN_FOLDERS)}
    beside = [p for p in paths if p.endswith(_IN_FOLDERS) and posixpath.dirname(p) in folders]
    return found | naming({"worker"}, beside) | naming({"worker", "celery"}, manifests)


def _is_manifest(path: str, content: bytes) -> bool:
    is_list = path.endswith(".json") and content.lstrip().startswith(b"[")
    is_named = re.search(r"(?i)procfile|compose[^/]*\.ya?ml$", path)
    return bool(is_list or is_named) or any(mark in content for mark in _MANIFEST_MARKS)


def _names_process(path: str, launchers: LauncherFiles) -> bool:
    content = launchers.files.read(path)
    has_celery = b"celery" in content.lower() or (
        b" worker" in content
        and any(name.encode() in content for name in launchers.once(aliases.of_celery, ""))
    )
    if launchers.is_script(path):
        text = launchers.files.text(path) if has_celery else ""
        # The word `worker` may come from whatever runs this file, or sources it.
        is_open = _OPEN_COMMAND.search(content) and not _PROCESS.search(content)
        return bool(is_open or _PROCESS_IN_SCRIPT.search(text) or _OPEN_LINE.search(text))
    return has_celery and bool(_PROCESS.search(content) or _OPEN_COMMAND.search(content))
