"""Respells names, and changes the arguments of calls."""

from itertools import pairwise

import libcst as cst

from celery_queue_lint.edits.documents import CannotEditError, Splice
from celery_queue_lint.edits.python.tree import Tree, bindings_in
from celery_queue_lint.model.intents import AddKeyword, Rename, UseApplyAsync


def rename(tree: Tree, intent: Rename) -> list[Splice]:
    found = tree.binding(intent.at)
    if found.name != intent.old:
        raise CannotEditError(f"`{intent.old}` is not written out there")
    if not intent.is_setting:
        tree.refuse_if_shared(found)
    if isinstance(found.node, cst.Arg | cst.DictElement):
        is_taken = intent.new in bindings_in(next(tree.around(found.node)))
    else:
        is_taken = bool(tree.assignments(intent.new))
    if is_taken:
        raise CannotEditError(f"`{intent.new}` is given too, and one of the two values must go")
    if isinstance(found.key, cst.Name) and not isinstance(found.node, cst.DictElement):
        return [tree.replace(found.key, intent.new)]
    return [tree.set(found.key, intent.new)]


def add_keyword(tree: Tree, intent: AddKeyword) -> list[Splice]:
    calls = tree.starting(intent.at, cst.Call)
    if not calls or any(each.star for each in calls[0].args):
        raise CannotEditError("the call's arguments are not written out")
    return tree.append(calls[0], [f"{intent.name}={tree.literal(intent.value)}"])


def use_apply_async(tree: Tree, intent: UseApplyAsync) -> list[Splice]:
    """Only brackets and names change, so the arguments keep their order and their comments."""
    for call in tree.starting(intent.at, cst.Call):
        if isinstance(call.func, cst.Attribute) and call.func.attr.value == "delay":
            break
    else:
        raise CannotEditError("`.delay()` is not called there")
    if not bindings_in(call).keys() >= set(intent.options):
        raise CannotEditError("the option is not written in the call")

    def kind(argument: cst.Arg) -> str:
        if argument.keyword:
            return "option" if argument.keyword.value in intent.options else "kwargs"
        return "kwargs" if argument.star == "**" else "args"

    kinds = [kind(each) for each in call.args]
    runs = [now for before, now in pairwise(["", *kinds]) if now != before]
    if runs.count("kwargs") > 1 or "args" in runs[1:]:
        raise CannotEditError("the task's arguments stand on both sides of the option")
    document = tree.document
    splices = [tree.replace(call.func.attr, "apply_async")]
    for name, opening, closing in (("args", "[", "]"), ("kwargs", "kwargs={", "}")):
        if run := [each for each in call.args if kind(each) == name]:
            splices.append(document.insert(tree.start(run[0]), opening))
            splices.append(document.insert(tree.outer(run[-1].value)[1], closing))
    for each in call.args:
        if each.keyword and kind(each) == "kwargs":
            value = tree.outer(each.value)[0]
            key = f"{tree.literal(each.keyword.value)}: "
            splices.append(document.replace(tree.start(each), value, key))
    return splices
