"""The images that Dockerfiles build, and what a container of one runs."""

import json
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from celery_queue_lint.deploy import compose_files, unseen
from celery_queue_lint.deploy.interpolation import interpolate
from celery_queue_lint.deploy.launch import is_known, split_leniently
from celery_queue_lint.deploy.launcher_files import LauncherFiles, line_at
from celery_queue_lint.deploy.purpose import is_for_development, is_sample
from celery_queue_lint.deploy.service import Service
from celery_queue_lint.model.values import HOLE, Location
from celery_queue_lint.text.patterns import lazy_regex
from celery_queue_lint.text.queue_names import words_of

_NAME = lazy_regex(r"(?i)(?:docker|container)file(?!.*\.(?:dockerignore|ya?ml|json|sh)$)[^/]*$")
_STARTS_WITH_FROM = lazy_regex(rb"(?:[ \t]*(?:#[^\n]*|ARG [^\n]*|\r)?\n)*FROM \S")
_INSTRUCTION = lazy_regex(
    r"""(?mx) ^[ \t]* (?P<keyword>[A-Za-z]+) [ \t]+
    (?P<rest> (?: .*\\[ \t]*\n (?:[ \t]*(?:\#.*)?\n)* )* .* )"""
)
_CONTINUATION = lazy_regex(r"\\[ \t]*\n(?:[ \t]*(?:#.*)?\n)*")
_HERE_DOCUMENT = lazy_regex(r"""(?<!<)<<-?["']?([A-Za-z_]\w*)""")
_HAS_PYTHON = lazy_regex(rb"(?i)python|\bpip|\buv\b|poetry|conda|celery")

_FOR_OUR_CODE = lazy_regex(r"celery|work|beat|job|task|queue|schedul|app$|api$|backend|django")
_PLATFORMS = {"fly", "heroku", "railway", "render"}
_OWN_OPTION = lazy_regex(r"--(?!celery|queue|work|app=)")
_NOWHERE = Location("", 1)

Words = tuple[str, ...]


@dataclass(frozen=True)
class Image:
    """`copies` maps a path in the image, and its last name, to the project's file."""

    location: Location = _NOWHERE
    entrypoint: Words = ()
    command: Words = ()
    env: Mapping[str, str] = field(default_factory=dict)
    copies: Mapping[str, str] = field(default_factory=dict)
    shell: Words = ("/bin/sh", "-c")


def is_dockerfile(path: str, launchers: LauncherFiles) -> bool:
    return bool(_NAME.search(path) or _STARTS_WITH_FROM.match(launchers.files.read(path)))


def _instructions(path: str, launchers: LauncherFiles) -> list[tuple[str, str, Location]]:
    text, found, position = launchers.text(path), [], 0
    while each := _INSTRUCTION.search(text, position):
        keyword, rest = each["keyword"].upper(), _CONTINUATION.sub("", each["rest"]).strip()
        found.append((keyword, rest, Location(path, line_at(text, each.start()))))
        position = each.end()
        for mark in _HERE_DOCUMENT.findall(rest) if keyword in ("RUN", "COPY", "ADD") else ():
            end = re.compile(rf"(?m)^\t*{mark}$").search(text, position)
            position = end.end() if end else position
    return found


def stages(
    path: str, launchers: LauncherFiles, given: Mapping[str, str], heirs: Sequence[str] = ()
) -> dict[str, Image]:
    """Each stage by its name or number, in order. `given` are the build's arguments.

    `heirs` are the Dockerfiles that build on this one, which may name them in turn as a cache.
    """
    found: dict[str, Image] = {}
    arguments: dict[str, str] = {}
    name, has_command = "", False
    for keyword, rest, at in launchers.once(_instructions, path):
        image = found.get(name, Image(at))
        if keyword == "FROM":
            base, *alias = [word for word in rest.split() if not word.startswith("--")] or [""]
            name, has_command = alias[-1].lower() if alias else str(len(found)), False
            base = interpolate(base, arguments).lower()
            inherited = _base_image(base, launchers, (path, *heirs))
            image = found.get(base, replace(inherited, location=at))
        elif keyword == "ARG":
            arguments |= _pairs(rest, arguments) if "=" in rest else {}
            arguments |= {key: given[key] for key in _pairs(rest, {}) if key in given}
        elif keyword == "ENV":
            image = replace(image, env={**image.env, **_pairs(rest, {**arguments, **image.env})})
        elif keyword == "SHELL":
            image = replace(image, shell=_command(rest, image))
        elif keyword == "CMD":
            image, has_command = replace(image, command=_command(rest, image), location=at), True
        elif keyword == "ENTRYPOINT":
            # It takes away a command that the stage only inherits.
            image = image if has_command else replace(image, command=(), location=at)
            image = replace(image, entrypoint=_command(rest, image))
        elif keyword in ("COPY", "ADD"):
            image = replace(image, copies={**image.copies, **_copy(rest, path, launchers)})
        found[name] = image
    return found


def _base_image(reference: str, launchers: LauncherFiles, heirs: Sequence[str]) -> Image:
    """Nothing is known of one that the project does not build."""
    path = _in_folder_named(name_in(reference), launchers) if "/" in reference else None
    if path is None or path in heirs:
        return Image()
    return next(reversed(stages(path, launchers, {}, heirs).values()), Image())


def _pairs(text: str, known: Mapping[str, str]) -> dict[str, str]:
    first, *rest = split_leniently(text) or [""]
    pairs = (
        [w.partition("=")[::2] for w in (first, *rest)]
        if "=" in first
        else [(first, " ".join(rest))]
    )
    return {name: interpolate(value, known) for name, value in pairs}


def _command(text: str, image: Image) -> Words:
    """As for Docker, whatever is not a JSON list is a line of shell."""
    try:
        words = json.loads(text)
    except ValueError:
        words = None
    return tuple(map(str, words)) if isinstance(words, list) else (*image.shell, text)


def _copy(text: str, path: str, launchers: LauncherFiles) -> dict[str, str]:
    *names, target = [word for word in split_leniently(text) if not word.startswith("--")] or [""]
    copies = {}
    for name in names if "--from" not in text else ():
        if source := launchers.beside(path, name) or launchers.by_ending(name, path):
            is_folder = target.endswith(("/", "."))
            inside = posixpath.join(target, posixpath.basename(name)) if is_folder else target
            copies[inside] = source
            copies |= {} if is_folder else {posixpath.basename(inside): source}
    return copies


def built(
    path: str, launchers: LauncherFiles, target: str = "", given: Mapping[str, str] | None = None
) -> Image:
    found = stages(path, launchers, given or {})
    last = next(reversed(found.values()), Image(Location(path, 1)))
    return found.get(target.lower(), last) if target else last


def presumed(launchers: LauncherFiles, reference: str = "") -> Image:
    """For a service that names a built image: what the project's Dockerfiles agree on.

    `acme/backend:1.2` narrows them to those whose path has the word `backend`, or to that stage.
    """
    return launchers.once(_agreed, name_in(reference))


def name_in(reference: str) -> str:
    return re.split(r"[:@]", reference.rpartition("/")[2])[0]


def is_named_as_ours(reference: str, launchers: LauncherFiles) -> bool:
    """Whether an image's name may be that of one of the project's packages or Dockerfiles."""
    name = "/".join((*reference.split("/")[-2:-1], name_in(reference)))
    return not is_known(name) or not launchers.once(_own_words, "").isdisjoint(words_of(name))


def has_dockerfile_for(role: str, launchers: LauncherFiles) -> bool:
    return any(role in words_of(path) for path in launchers.once(_dockerfiles, ""))


def _own_words(_: str, launchers: LauncherFiles) -> set[str]:
    packages = {p.rpartition("/")[0] for p in launchers.files.python if p.endswith("/__init__.py")}
    outermost = [each for each in packages if posixpath.dirname(each) not in packages]
    ours = (
        p for p in launchers.once(_dockerfiles, "") if _HAS_PYTHON.search(launchers.files.read(p))
    )
    return set(words_of(" ".join((*outermost, *ours))))


def _dockerfiles(_: str, launchers: LauncherFiles) -> list[str]:
    return [path for path in launchers.candidates if is_dockerfile(path, launchers)]


def _in_folder_named(name: str, launchers: LauncherFiles) -> str | None:
    """`acme/shop-base` is built in `shop-base/`. One word may be any product's: `redis/`."""
    paths = [p for p in launchers.once(_dockerfiles, "") if p.split("/")[-2:-1] == [name]]
    return paths[0] if len(paths) == 1 and words_of(name)[1:] else None


def _agreed(name: str, launchers: LauncherFiles) -> Image:
    paths = launchers.once(_dockerfiles, "")
    role = {*[each for each in words_of(name) if each not in ("server", "service", "image")][-1:]}
    if own := _in_folder_named(name, launchers):
        return _for_role(own, role, launchers)
    staged = [p for p in paths if role & launchers.once(_stage_names, p)]
    paths = [p for p in paths if not role.isdisjoint(words_of(p))] or staged or paths
    paths = [p for p in paths if _runs_python(p, launchers)] or paths
    paths = [p for p in paths if not is_for_development(p) and not is_sample(p)] or paths
    # A platform that builds its own image names none.
    paths = [
        p for p in paths if not name or _PLATFORMS.isdisjoint(words_of(posixpath.basename(p)))
    ] or paths
    images = [_for_role(path, role, launchers) for path in paths]
    images = [each for each in images if each.entrypoint or each.command] or images
    images = [each for each in images if _may_run_celery(each, launchers)] or images
    if len(images) == 1:
        return images[0]
    entrypoints = {image.entrypoint for image in images if image.entrypoint}
    return Image(
        entrypoint=entrypoints.pop() if len(entrypoints) == 1 else (),
        env={
            key: value if all(other.env.get(key) == value for other in images) else HOLE
            for image in images
            for key, value in image.env.items()
        },
        copies={inside: source for image in images for inside, source in image.copies.items()},
    )


def _runs_python(path: str, launchers: LauncherFiles) -> bool:
    """One that builds on another of the project's may show it only by its script."""
    is_said = _HAS_PYTHON.search(launchers.files.read(path))
    return bool(is_said) or _may_run_celery(launchers.once(built, path), launchers)


def _stage_names(path: str, launchers: LauncherFiles) -> set[str]:
    """Of those that start something: a stage named `backend` may be only a base of the others."""
    found = stages(path, launchers, {})
    return {name for name, image in found.items() if image.command or image.entrypoint}


def _for_role(path: str, role: set[str], launchers: LauncherFiles) -> Image:
    names = role & launchers.once(_stage_names, path)
    return built(path, launchers, min(names)) if names else launchers.once(built, path)


def _scripts(image: Image, launchers: LauncherFiles) -> list[str]:
    words = " ".join((*image.entrypoint, *image.command)).split()
    found = (image.copies.get(w) or launchers.by_ending(w, image.location.path) for w in words)
    return [path for path in found if path]


def _may_run_celery(image: Image, launchers: LauncherFiles) -> bool:
    words = " ".join((*image.entrypoint, *image.command)).split()
    texts = map(launchers.files.read, _scripts(image, launchers))
    return "celery" in words or any(b"celery" in text for text in texts)


def run(
    service: Service, image: Image, entrypoint: Sequence[str] | None, command: Sequence[str] | None
) -> Service:
    """A container of an image. None is what the launcher leaves to the image."""
    if command is None:
        command = image.command if entrypoint is None else ()
    return replace(
        service,
        command=(*(image.entrypoint if entrypoint is None else entrypoint), *command),
        env={**image.env, **service.env},
        copies={**image.copies, **service.copies},
    )


def run_named(
    service: Service,
    reference: str,
    entrypoint: Sequence[str] | None,
    command: Sequence[str] | None,
    launchers: LauncherFiles,
) -> Iterator[Service]:
    """A container of an image that is only named. A database's does not get our entrypoint."""
    name = name_in(reference)
    service = replace(service, image=name)
    if entrypoint or command:
        # Any program may have an option `--api`.
        given = (w for w in (*(entrypoint or ()), *(command or ())) if not _OWN_OPTION.match(w))
        said = words_of(" ".join((service.name, name, *given)))
        is_ours = is_named_as_ours(reference, launchers) or any(map(_FOR_OUR_CODE.match, said))
        image = presumed(launchers, reference)
        if command and image.entrypoint[:-1] == image.shell:
            # An entrypoint that is a line of shell would ignore the command: the image is another.
            image = replace(image, entrypoint=())
        yield run(service, image if is_ours or entrypoint else Image(), entrypoint, command)
        return
    # With no command it runs its image's, which is ours if the service is for Celery.
    is_worker = unseen.suggests_worker(service.name, name)
    is_beat = not {"beat", "celerybeat"}.isdisjoint(words_of(service.name))
    is_set_up = (
        any(re.search("QUEUE|^CELERY_WORKER_", each) for each in service.env)
        and unseen.suggests_worker("worker", service.name, name)
        and not re.search("web|api|app|server|nginx|front", service.name)
    )
    is_ours = _has_own_dockerfile(name, launchers) or _is_given_a_role(
        service, reference, launchers
    )
    is_celerys = {"celery", "worker"} <= {*words_of(name)}  # Whatever its service is called.
    if is_worker or is_beat or is_set_up or is_ours or is_celerys:
        service = replace(service, is_surely_worker=is_worker)
        yield run(service, presumed(launchers, reference), None, None)
    elif twin := _built_for_a_namesake(service.name, name, launchers):
        yield run(service, twin, None, None)


def _built_for_a_namesake(service: str, image: str, launchers: LauncherFiles) -> Image | None:
    """`acme/shop-backend` is what Compose builds for a service `backend`, if that starts Celery."""
    if words_of(service)[-1:] != words_of(image)[-1:]:
        return None
    paths = launchers.once(compose_files.dockerfiles_of, service)
    found = [launchers.once(built, path) for path in paths if not is_for_development(path)]
    return found[0] if len(found) == 1 and _may_run_celery(found[0], launchers) else None


def _is_given_a_role(service: Service, reference: str, launchers: LauncherFiles) -> bool:
    """Whether the image's script tests one of the service's variables for its very value."""
    if not service.env or not unseen.suggests_worker("worker", name_in(reference)):
        return False
    for text in map(launchers.files.text, _scripts(presumed(launchers, reference), launchers)):
        for name, value in service.env.items():
            asks = rf"""\$\{{?{re.escape(name)}\b[^\n]*(?:= *|\bin\s(?s:.*?)[\s|])"""
            is_role = name in text and re.fullmatch(r"[A-Za-z][\w-]*", value)
            if is_role and re.search(rf"""{asks}["']?{value}["']? *[)|\]]""", text):
                return True
    return False


def _has_own_dockerfile(name: str, launchers: LauncherFiles) -> bool:
    """`acme/importer` is what `importer/Dockerfile` builds, if that starts Celery."""
    role = {*words_of(name)[-1:]}
    paths = [path for path in launchers.once(_dockerfiles, "") if role & {*words_of(path)}]
    paths = [own] if (own := _in_folder_named(name, launchers)) else paths

    def starts_celery(path: str) -> bool:
        # Where no stage has its name, any that starts something may have been built.
        named = role & launchers.once(_stage_names, path)
        found = (
            built(path, launchers, each) for each in named or launchers.once(_stage_names, path)
        )
        return all(
            _may_run_celery(each, launchers) for each in (_for_role(path, role, launchers), *found)
        )

    return bool(paths) and all(map(starts_celery, paths))
