"""The linter's reading of `celery multi start ...`, against Celery's own parser."""

from hypothesis import given, note
from hypothesis import strategies as st

from celery_queue_lint.semantics.workers import multi
from celery_queue_lint.semantics.workers.flags import parse_command, split_global
from tests.real_celery.commands import REFUSED, by_celery, by_linter
from tests.real_celery.examples import examples

# The node words, and the targets that an option can have after its colon.
_CLUSTERS = {
    "fast": "fast 1 other",
    "fast slow": "fast slow 1 2 fast,slow 1,2 slow,1 1-2 other",
    "fast slow bulk-io": "fast slow bulk-io 1 3 fast,bulk-io slow,fast 1,3 2,3",
    "1": "1 celery1 1-2",
    "3": "1 2 3 1-2 2-3 2-5 1,3 1-2,3 celery3",
}
_VALUES = {
    "-Q": ["a", "b", "c,d"],
    "--queues": ["e", "f"],
    "-c": ["1", "2", "3"],
    "--concurrency": ["4", "5"],
    "--time-limit": ["60", "300"],
    "--prefetch-multiplier": ["1", "2"],
    "-P": ["solo", "threads"],
    "-A": ["shop", "billing"],
}
# A short option swallows the next bare word, and a long one takes no separate value.
_ODD = ["-Ofair", "-E", "-c7", "--verbose", "-q", "--nosplash", "--time-limit 90", "-l info"]


@st.composite
def _option(draw, targets):
    name = draw(st.sampled_from(list(_VALUES)))
    target = draw(st.just("") | st.sampled_from([f":{each}" for each in targets.split()]))
    value = draw(st.sampled_from(_VALUES[name]))
    return f"{name}{target}{'=' if name.startswith('--') else ' '}{value}"


@st.composite
def _command_lines(draw):
    names = draw(st.sampled_from(list(_CLUSTERS)))
    options = draw(st.lists(_option(_CLUSTERS[names]), max_size=6))
    odd = draw(st.lists(st.sampled_from(_ODD), max_size=1))
    parts = draw(st.permutations([names, *options, *odd]))
    before = draw(st.sampled_from(["", "-A main", "--app=main"]))
    after = draw(st.sampled_from(["", "", "-- task.time_limit=9"]))
    return " ".join([before, "multi start", *parts, after]).split()


def _started(nodes):
    # Which options were given is left out: Celery adds its own, such as `--detach`.
    return [(name, read["values"], read["settings"]) for name, read in nodes if read != REFUSED]


@examples(100)
@given(words=_command_lines())
def test_each_node_gets_the_options_that_celery_gives_it(oracle, words):
    spawned = oracle.multi(words)
    note(f"Celery: {spawned}")
    real = [(name, by_celery(oracle.worker(argv))) for name, argv in spawned]
    ours = []
    for name, before, after, _ in multi.nodes(words, oracle.version):
        flags = split_global(before, oracle.version)[0]
        ours.append((name, by_linter(parse_command(flags, "worker", after, {}, oracle.version))))
    assert _started(ours) == _started(real)
