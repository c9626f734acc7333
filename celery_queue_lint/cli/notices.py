import sys

from celery_queue_lint.report.text import inert


def notify(*notices: str) -> None:
    """Results go to stdout, and everything else here."""
    sys.stdout.flush()
    for notice in filter(None, notices):
        print(inert(notice), file=sys.stderr)
