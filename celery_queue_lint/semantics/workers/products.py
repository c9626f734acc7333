"""Tells another product's workers, which a deployment may run beside the project's."""

from collections.abc import Sequence

from celery_queue_lint.deploy.launch import Launch
from celery_queue_lint.semantics.workers.commands import CommandReader
from celery_queue_lint.text.spelling import nearest


def without_other_products(launches: Sequence[Launch], reader: CommandReader) -> list[Launch]:
    """Such a worker's app is not in the project, and its image is not built from it.

    Where a deployment would be left with none, they are more likely the project's, misread.
    """
    strangers = [each for each in launches if _has_unknown_app(each, reader)]
    own = [each for each in launches if each not in strangers and not each.beat]

    def is_foreign(launch: Launch) -> bool:
        service = launch.service
        path = service.location.path
        is_pulled = service.sealed and service.home is None and ".service" not in path
        beside = [each for each in own if each.service.group == service.group]
        is_apart = is_pulled and not launch.through and bool(beside)
        return path.startswith("../") or (
            is_apart
            and not _is_imported(launch, reader)
            and not _is_mistyped(launch, beside, reader)
        )

    return [each for each in launches if not (each in strangers and is_foreign(each))]


def _has_unknown_app(launch: Launch, reader: CommandReader) -> bool:
    return bool(launch.words or launch.beat) and all(c.apps is None for c in reader.read(launch))


def _package(launch: Launch, reader: CommandReader) -> str:
    return next(reader.read(launch)).package


def _is_mistyped(launch: Launch, beside: Sequence[Launch], reader: CommandReader) -> bool:
    """It has the image of one of the project's workers, or nearly its app's name."""
    workers = [each for each in beside if each.words]
    return launch.service.image in {each.service.image for each in workers} - {""} or bool(
        nearest(_package(launch, reader), [_package(each, reader) for each in workers], 0.75)
    )


def _is_imported(launch: Launch, reader: CommandReader) -> bool:
    """The project may put its tasks on a library's app. With no app of its own, it must."""
    machine = reader.machine
    package = _package(launch, reader)
    imports = (each for _, found in machine.corpus.statements(package) for each in found.imports)
    return not machine.apps or any(each.module.partition(".")[0] == package for each in imports)
