"""Dockerfiles: the command, environment and copied scripts of each stage."""

import json
import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

from celery_queue_lint.deploy.interpolation import interpolate
from celery_queue_lint.deploy.launcher_files import LauncherFiles
from celery_queue_lint.deploy.service import Service
from celery_queue_lint.model.values import HOLE, Location
from celery_queue_lint.text.queue_names import words_of

NAME = re.compile(r"(?i)(?:^|/)(?:(?:docker|container)file(?:[._-][^/]*)?|[^/]+\.dockerfile)$")
_INSTRUCTION = re.compile(r"(?m)^[ \t]*([A-Za-z]+)[ \t]+((?:.*\\[ \t]*\n(?:[ \t]*(?:#.*)?\n)*)*.*)")
_CONTINUATION = re.compile(r"\\[ \t]*\n(?:[ \t]*(?:#.*)?\n)*")


@dataclass(frozen=True)
class Image:
    """`copies` maps a path in the image, and its last name, to the project's file."""

    location: Location
    entrypoint: tuple[str, ...] = ()
    command: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    copies: Mapping[str, str] = field(default_factory=dict)


def stages(path: str, launchers: LauncherFiles) -> dict[str, Image]:
    """Each stage by its name or number, in order."""
    text = launchers.text(path)
    found: dict[str, Image] = {}
    arguments: dict[str, str] = {}
    name = ""
    for instruction in _INSTRUCTION.finditer(text):
        keyword, rest = instruction[1].upper(), _CONTINUATION.sub(" ", instruction[2]).strip()
        at = Location(path, text.count("\n", 0, instruction.start()) + 1)
        image = found.get(name, Image(at))
        if keyword == "FROM":
            base, *alias = [word for word in rest.split() if not word.startswith("--")] or [""]
            name = alias[-1] if alias else str(len(found))
            image = found.get(base, Image(at))
        elif keyword == "ARG":
            arguments.update(_pairs(rest, arguments) if "=" in rest else {})
        elif keyword == "ENV":
            image = replace(image, env={**image.env, **_pairs(rest, {**arguments, **image.env})})
        elif keyword == "CMD":
            image = replace(image, command=_command(rest), location=at)
        elif keyword == "ENTRYPOINT":
            image = replace(
                image, entrypoint=_command(rest), location=image.location if image.command else at
            )
        elif keyword in ("COPY", "ADD"):
            image = replace(image, copies={**image.copies, **_copy(rest, path, launchers)})
        found[name] = image
    return found


def _words(text: str) -> list[str]:
    with suppress(ValueError):
        return shlex.split(text)
    return text.split()


def _pairs(text: str, known: Mapping[str, str]) -> dict[str, str]:
    first, *rest = _words(text) or [""]
    pairs = (
        [w.partition("=")[::2] for w in (first, *rest)]
        if "=" in first
        else [(first, " ".join(rest))]
    )
    return {name: interpolate(value, known) for name, value in pairs}


def _command(text: str) -> tuple[str, ...]:
    with suppress(ValueError, RecursionError):
        if isinstance(words := json.loads(text), list):
            return tuple(map(str, words))
    return "sh", "-c", text


def _copy(text: str, path: str, launchers: LauncherFiles) -> dict[str, str]:
    words = [word for word in _words(text) if not word.startswith("--")]
    if len(words) != 2 or "--from" in text or words[1].endswith(("/", ".")):
        return {}
    source = launchers.beside(path, words[0]) or launchers.by_ending(words[0], path)
    return dict.fromkeys((words[1], posixpath.basename(words[1])), source) if source else {}


def final_image(path: str, launchers: LauncherFiles, target: str = "") -> Image:
    found = launchers.once(stages, path)
    return found.get(target) or next(reversed(found.values()), Image(Location(path, 1)))


def presumed_image(launchers: LauncherFiles, reference: str = "") -> Image:
    """For a service that names a built image: what the project's Dockerfiles agree on.

    `acme/backend:1.2` narrows them to those whose path has the word `backend`.
    """
    return launchers.once(_agreed_image, re.split(r"[:@]", reference.rpartition("/")[2])[0])


def _agreed_image(name: str, launchers: LauncherFiles) -> Image:
    paths = [path for path in launchers.candidates if NAME.search(path)]
    named = [p for p in paths if not {*words_of(name)[-1:]}.isdisjoint(words_of(p))]
    images = [final_image(path, launchers) for path in named or paths]
    entrypoints = {image.entrypoint for image in images if image.entrypoint}
    running = [image for image in images if image.entrypoint or image.command]
    if len(running) == 1:
        return running[0]
    copies = {name: source for image in images for name, source in image.copies.items()}
    return Image(Location("", 1), entrypoints.pop() if len(entrypoints) == 1 else (), copies=copies)


def read(path: str, launchers: LauncherFiles) -> Iterator[Service]:
    for image in {each.location: each for each in launchers.once(stages, path).values()}.values():
        if image.entrypoint or image.command:
            words = (*image.entrypoint, *(image.command or (HOLE,)))
            yield Service(words, image.location, env=image.env, copies=image.copies)
