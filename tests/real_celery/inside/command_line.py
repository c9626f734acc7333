"""Runs Celery's command line up to the point where it would start something."""

import os
import sys

import click
from celery import Celery
from celery.apps.multi import Node
from celery.bin import celery as entry
from celery.bin.multi import MultiTool
from click.core import ParameterSource

_GIVEN = (ParameterSource.COMMANDLINE, ParameterSource.ENVIRONMENT)
_ADDED = []


def option_tables():
    return {
        command.name: {
            spelling: [option.name, option.is_flag]
            for option in command.params
            for spelling in (*option.opts, *option.secondary_opts)
        }
        for command in (entry.celery, entry.worker, entry.beat)
    }


def worker(words, env, added=()):
    os.environ.update(env)
    _ADDED.extend(click.Option([spelling]) for spelling in added)
    entry.worker.callback = entry.beat.callback = _what_was_read
    try:
        return _run(words)
    except click.UsageError as error:
        return {"refusal": error.format_message()}


def multi(words):
    nodes = []

    def record(tool, *argv):
        for node in tool.cluster_from_argv(argv):
            spawned = node.prepare_argv(node.argv, "python")
            nodes.append([node.name.partition("@")[0], spawned[spawned.index("celery") + 1 :]])

    MultiTool.start = record
    # The default pid and log files would have their folders made under /var.
    Node._annotate_with_default_opts = lambda node, options: options
    _run(words)
    return nodes


def _app(name):
    app = Celery(name, broker="memory://")
    app.user_options["worker"].update(_ADDED)
    return app


def _run(words):
    entry.find_app = _app
    sys.argv = ["celery", *words]
    return entry.celery.main(words, standalone_mode=False, auto_envvar_prefix="CELERY")


@click.pass_context
def _what_was_read(context, **_):
    """Stands in for the body of `celery worker`, which also reads the leftover words."""
    app = context.obj.app
    try:
        settings = app.loader.cmdline_config_parser(context.args, "worker")
    except (KeyError, ValueError) as error:
        raise click.UsageError(f"not a setting: {error}") from error
    values = {
        name: value.__module__ if isinstance(value, type) else value
        for each in (context.parent, context)
        for name, value in each.params.items()
        if each.get_parameter_source(name) in _GIVEN
    }
    return {"values": values, "settings": settings}
