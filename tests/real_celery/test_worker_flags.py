"""The linter's reading of `celery worker ...`, against Celery's own parser."""

from hypothesis import given, note
from hypothesis import strategies as st

from celery_queue_lint.semantics.workers.flags import parse_command, split_global
from celery_queue_lint.semantics.workers.spellings import spellings_of
from tests.real_celery.commands import by_celery, by_linter
from tests.real_celery.examples import examples

_GLOBAL = {"-A --app": ["shop", "shop.celery:app"], "-b --broker": ["memory://"]}
_GOOD = {
    "-Q --queues": ["a", "a,b", "a, b", "*", "-c", "a=b"],
    "-X --exclude-queues": ["a", "b,c"],
    "-c --concurrency": ["1", "8", "0", "auto"],
    "-P --pool": ["prefork", "solo", "threads", "processes"],
    "-O --optimization": ["fair", "default"],
    "-l --loglevel": ["info", "WARNING"],
    "-n --hostname": ["w1@example"],
    "-f --logfile": ["worker.log"],
    "--prefetch-multiplier": ["1", "0", "16"],
    "--time-limit": ["300", "1.5", "0"],
    "--soft-time-limit": ["30", "1e2"],
    "--autoscale": ["4,1", "1,4", "3"],
    "--max-tasks-per-child": ["100"],
    "--pool-start-method": ["fork"],
}
_BAD = {
    "-c --concurrency": ["many", "1.5", "-1", ""],
    "-P --pool": ["thread"],
    "-O --optimization": ["fast"],
    "-l --loglevel": ["loud"],
    "--pool-start-method": ["clone"],
    "--prefetch-multiplier": ["one", "1.0", ""],
    "--time-limit --soft-time-limit": ["5m", ""],
    "--autoscale": ["1,2,3", "many"],
    "--max-tasks-per-child --max-memory-per-child --heartbeat-interval": ["1k"],
    "--prefetch --queue --prefetch_multiplier -A --app -Z": ["1"],
}
_SWITCHES = "-E -B -EB -Ec2 -BQa --events --without-gossip --disable-prefetch --purge"
_STRAYS = "stray -c=4 -Q=a --time-limit -Q --events=1 -Ex - task.time_limit=9"
_VARIABLES = {
    "CELERY_WORKER_QUEUES": ["e", "e,f", ""],
    "CELERY_WORKER_EXCLUDE_QUEUES": ["e"],
    "CELERY_WORKER_CONCURRENCY": ["3", "", "many"],
    "CELERY_WORKER_PREFETCH_MULTIPLIER": ["2"],
    "CELERY_WORKER_POOL": ["solo"],
    "CELERY_WORKER_TIME_LIMIT": ["70"],
    "CELERY_WORKER_SOFT_TIME_LIMIT": ["60"],
    "CELERY_WORKER_AUTOSCALE": ["5,2"],
    "CELERY_WORKER_DISABLE_PREFETCH": ["1", "false"],
    "CELERY_TASK_TIME_LIMIT": ["80"],
    "CELERY_APP": ["from_celery_app"],
    "APP": ["from_app"],
}


@st.composite
def _option(draw, table):
    spellings = draw(st.sampled_from(list(table)))
    spelling = draw(st.sampled_from(spellings.split()))
    value = draw(st.sampled_from(table[spellings]))
    joint = "=" if spelling.startswith("--") else ""
    return draw(st.sampled_from([[spelling, value], [spelling + joint + value]]))


def _word(words):
    return st.sampled_from([[word] for word in words.split()])


@st.composite
def _command_lines(draw):
    before = draw(st.lists(_option(_GLOBAL) | _word("-q --no-color"), max_size=2))
    after = draw(st.lists(_option(_GOOD), max_size=5))
    after += draw(st.lists(_word(_SWITCHES), max_size=2))
    # One mistake at most, and not always, or nearly every line would be refused.
    after.append(draw(st.one_of(st.just([]), st.just([]), _option(_BAD), _word(_STRAYS))))
    settings = [[], [], ["--"], ["--", "task.time_limit=9", "task.default_queue=q"]]
    parts = [*before, ["worker"], *draw(st.permutations(after)), draw(st.sampled_from(settings))]
    return [word for part in parts for word in part]


_environments = st.lists(
    st.sampled_from([(name, value) for name, values in _VARIABLES.items() for value in values]),
    max_size=2,
).map(dict)


def test_the_option_tables_are_those_of_celery(oracle):
    for command, real in oracle.option_tables().items():
        options, switches = spellings_of(command, oracle.version)
        assert options == {each: name for each, (name, is_switch) in real.items() if not is_switch}
        assert set(switches) == {each for each, (_, is_switch) in real.items() if is_switch}


@examples(200)
@given(words=_command_lines(), env=_environments)
def test_a_command_line_is_read_as_celery_reads_it(oracle, words, env):
    real = oracle.worker(words, env)
    flags, subcommand, rest = split_global(words, oracle.version)
    flags = parse_command(flags, "worker", rest, env, oracle.version)
    note(f"Celery: {real}\nlinter: {flags}")
    assert subcommand == "worker"
    assert by_linter(flags) == by_celery(real)
