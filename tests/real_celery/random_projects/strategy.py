"""Puts the parts together into a project's files."""

from hypothesis import strategies as st

from tests.real_celery.random_projects.bases import BASES, write_bases
from tests.real_celery.random_projects.config import write_app
from tests.real_celery.random_projects.draft import Draft
from tests.real_celery.random_projects.tasks import write_task


@st.composite
def projects(draw):
    draft = Draft(draw)
    bases = write_bases(draft)
    modules = draft.several(
        lambda: draft.pick("shop.tasks", "billing.tasks", "shop.reports.tasks"), 1, 6
    )
    for module in modules:
        write_task(draft, module, bases)
    task_class = (BASES, draft.pick(*bases)) if bases and draft.one_in(3) else None
    write_app(draft, sorted(set(modules)), task_class)
    if draft.one_in(2):
        draft.write("shop.__init__", "from .celery import app as celery_app")
    return draft.files()
