"""Tells another product's workers, which a deployment may run beside the project's."""

import re
from collections.abc import Sequence

from celery_queue_lint.deploy.launch import Launch
from celery_queue_lint.semantics.workers.commands import CommandReader


def without_other_products(launches: Sequence[Launch], reader: CommandReader) -> list[Launch]:
    """Such a worker's app is not in the project, and its image is not built from it.

    Where a deployment would be left with none, they are more likely the project's, misread.
    """
    strangers = [each for each in launches if _has_unknown_app(each, reader)]
    with_own = {each.service.group for each in launches if each not in strangers and not each.beat}

    def is_foreign(launch: Launch) -> bool:
        service = launch.service
        path = service.location.path
        is_pulled = service.sealed and service.home is None and ".service" not in path
        is_beside = is_pulled and not launch.through and service.group in with_own
        return path.startswith("../") or (is_beside and not _is_imported(launch, reader))

    return [each for each in launches if not (each in strangers and is_foreign(each))]


def _has_unknown_app(launch: Launch, reader: CommandReader) -> bool:
    return bool(launch.words or launch.beat) and all(c.apps is None for c in reader.read(launch))


def _is_imported(launch: Launch, reader: CommandReader) -> bool:
    """The project may put its tasks on a library's app. With no app of its own, it must."""
    machine = reader.machine
    package = re.split(r"[.:]", next(reader.read(launch)).flags.values["app"])[0]
    imports = (each for _, found in machine.corpus.statements(package) for each in found.imports)
    return not machine.apps or any(each.module.partition(".")[0] == package for each in imports)
