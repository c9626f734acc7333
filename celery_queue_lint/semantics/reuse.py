"""Keeps the last model where edits change nothing that was learnt of the files."""

import functools

from celery_queue_lint.model.project import Project
from celery_queue_lint.python.syntax.replay import DiffersError, Replay
from celery_queue_lint.python.syntax.source import Loader, SourceFile
from celery_queue_lint.workspace.answers import still_hold
from celery_queue_lint.workspace.cache import Cache


def loader(cache: Cache) -> Loader:
    return functools.cache(
        lambda path: SourceFile(path, cache.files.peek(path), *cache.summaries(path))
    )


def reused(cache: Cache, load: Loader) -> Project | None:
    edited, peek = cache.edited(), cache.files.peek
    if edited is None or not all(still_hold(cache.answers(), path, peek(path)) for path in edited):
        return None
    try:
        parsed = filter(cache.was_parsed, edited)
        replays = {path: Replay(cache.summaries(path)[1], load(path)) for path in parsed}
        return cache.moved(lambda at: replays[at.path].moved(at) if at.path in replays else at)
    except DiffersError:
        return None
