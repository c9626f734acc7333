"""Keeps the last model where edits change nothing that was learnt of the files."""

from celery_queue_lint.model.project import Project
from celery_queue_lint.python.syntax.replay import DiffersError, Replay
from celery_queue_lint.semantics.sources import Sources
from celery_queue_lint.workspace.answers import still_hold


def reused(sources: Sources) -> Project | None:
    cache, load = sources.cache, sources.load
    edited, peek = cache.edited(), cache.files.peek
    if edited is None:
        return None
    try:
        parsed = filter(cache.was_parsed, edited)
        replays = {path: Replay(cache.summaries(path)[1], load(path)) for path in parsed}
        # Last, since a new reading asks these again, but has a use for what the replays parsed.
        if not all(still_hold(cache.answers(), path, peek(path)) for path in edited):
            return None
        return cache.moved(lambda at: replays[at.path].moved(at) if at.path in replays else at)
    except DiffersError:
        return None
