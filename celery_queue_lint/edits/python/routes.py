"""Changes the queue that a route, a call or a beat entry names, and adds routes."""

import re
from collections.abc import Callable, Mapping

import libcst as cst

from celery_queue_lint.edits.documents import CannotEditError, Splice
from celery_queue_lint.edits.python.tree import Tree, bindings_in, text_of
from celery_queue_lint.model.intents import Redirect
from celery_queue_lint.model.project import RoutesPlace
from celery_queue_lint.model.values import Location
from celery_queue_lint.text.patterns import lazy_regex

_CONSTANT = lazy_regex(r"""(?=.*[A-Z])(?:[\w.]|\[["'][^"']*["']\])+""")
_WORKED_OUT = "code works the queue out there"
_SCOPES = (cst.Module, cst.FunctionDef, cst.ClassDef)


def redirect(tree: Tree, intent: Redirect) -> list[Splice]:
    """Where a constant is used, the use changes. The constant stays, for the others."""
    for call in reversed(tree.starting(intent.at, cst.Call)):
        if splices := _in_options(tree, call, intent.queue):
            return splices
    found = tree.binding(intent.at)
    if found.name == "queue":
        tree.refuse_if_shared(found)
        return _set_queue(tree, found.value, intent.queue)
    value = _followed(tree, found.value)
    if text_of(value) is not None:
        return _set_queue(tree, found.value, intent.queue)
    if value is not found.value and "queue" in bindings_in(value):
        return tree.with_entries(found.value, {"queue": intent.queue})
    if splices := _in_options(tree, found.value, intent.queue):
        return splices
    raise CannotEditError("the queue is not written out there")


def _in_options(tree: Tree, holder: cst.CSTNode, queue: str) -> list[Splice]:
    """The queue among a call's keywords or a dict's entries, or in its `options`."""
    given = bindings_in(holder)
    if "queue" in given:
        return _set_queue(tree, given["queue"].value, queue)
    inner = [given["options"].value] if "options" in given else []
    inner += [each.value for each in getattr(holder, "args", ()) if each.star == "**"]
    for options in inner:
        if splices := _in_options(tree, options, queue):
            return splices
    if inner and not _CONSTANT.fullmatch(tree.source(inner[-1])):
        raise CannotEditError(_WORKED_OUT)
    return tree.with_entries(inner[-1], {"queue": queue}) if inner else []


def _set_queue(tree: Tree, value: cst.BaseExpression, queue: str) -> list[Splice]:
    if text_of(value) is None and not _CONSTANT.fullmatch(tree.source(value)):
        raise CannotEditError(_WORKED_OUT)
    return [tree.set(value, queue)]


def _followed(tree: Tree, node: cst.CSTNode) -> cst.CSTNode:
    """What a name stands for, if the file gives it one value."""
    found = tree.assignments(node.value) if isinstance(node, cst.Name) else []
    return found[0].value if len(found) == 1 else node


def add_routes(
    tree_of: Callable[[str], Tree], app: Location, place: RoutesPlace, routes: Mapping[str, str]
) -> list[Splice]:
    if place.given:
        return [each for at in place.given for each in _extended(tree_of(at.path), at, routes)]
    for name, at in place.beside:
        if at.path.endswith(".py") and (splices := _beside(tree_of(at.path), at, name, routes)):
            return splices
    setting = place.name if place.name == "CELERY_ROUTES" else "task_routes"
    return _on_app(tree_of(app.path), app, setting, routes)


def _entries(tree: Tree, routes: Mapping[str, str]) -> list[str]:
    queue = tree.literal("queue")
    return [f"{tree.literal(k)}: {{{queue}: {tree.literal(v)}}}" for k, v in routes.items()]


def _table(tree: Tree, routes: Mapping[str, str]) -> str:
    lines = "".join(f"{tree.module.default_indent}{each},\n" for each in _entries(tree, routes))
    return f"{{\n{lines}}}"


def _extended(tree: Tree, at: Location, routes: Mapping[str, str]) -> list[Splice]:
    """Within one dict an exact name wins over any pattern; among routers, the first wins."""
    written = tree.binding(at).value
    value = _followed(tree, written)
    document = tree.document
    routers = value.elements if isinstance(value, cst.List | cst.Tuple) else ()
    if isinstance(first := routers[0].value if routers else value, cst.Dict):
        return tree.append(first, _entries(tree, routes), one_a_line=True)
    start, end = tree.outer(routers[0].value if routers else written)
    indent = document.indent(start)
    table = _table(tree, routes).replace("\n", f"\n{indent}")
    if routers:
        gap = " " if document.before(start).strip() else f"\n{indent}"
        return [document.insert(start, f"{table},{gap}")]
    if text_of(value) is None:
        raise CannotEditError("the routes are not written out there")
    return [document.insert(start, f"({table}, "), document.insert(end, ")")]


def _beside(tree: Tree, at: Location, name: str, routes: Mapping[str, str]) -> list[Splice]:
    """The routes, written as their neighbour is; nothing if it is of no form to go by."""
    try:
        found = tree.binding(at)
    except CannotEditError:
        return []
    holder, *outer = tree.around(found.node)
    if isinstance(holder, cst.Dict):
        return tree.append(holder, [f"{tree.literal(name)}: {_table(tree, routes)}"])
    if isinstance(holder, cst.Call):
        return tree.append(holder, [f"{name}={_table(tree, routes)}"])
    scope = next(each for each in outer if isinstance(each, _SCOPES))
    is_local = isinstance(scope, cst.FunctionDef) and tree.start(found.key) == tree.start(holder)
    is_typed = isinstance(found.node, cst.AnnAssign) and isinstance(scope, cst.ClassDef)
    if is_local or is_typed:
        return []
    lead = tree.document.text[tree.start(found.node) : tree.start(found.key)]
    target = f"{lead}{name}" if text_of(found.key) is None else f"{lead}{tree.literal(name)}]"
    return [_after(tree, found.node, f"{target} = {_table(tree, routes)}")]


def _on_app(tree: Tree, at: Location, setting: str, routes: Mapping[str, str]) -> list[Splice]:
    """After the last of the statements that create and configure the app."""
    created = [*tree.on_line(at.line, cst.Assign), *tree.on_line(at.line, cst.AnnAssign)]
    if not created:
        raise CannotEditError("the app is not given a name where it is created")
    last: cst.CSTNode = created[0]
    name = re.split(r"\s*[:=]", tree.source(last))[0]
    block = list(tree.around(last))[1]
    for statement in block.body if isinstance(block, cst.Module | cst.IndentedBlock) else ():
        if tree.source(statement).startswith(f"{name}.conf"):
            last = statement
    return [_after(tree, last, f"{name}.conf.{setting} = {_table(tree, routes)}")]


def _after(tree: Tree, node: cst.CSTNode, code: str) -> Splice:
    """Put a statement after another, outside any `if` or `try` around that one."""
    path = [node, *tree.around(node)]
    depth = next(n for n, each in enumerate(path) if isinstance(each, _SCOPES))
    statement = path[depth - 1 if isinstance(path[depth], cst.Module) else depth - 2]
    indent = tree.document.indent(tree.start(statement))
    end = tree.document.line_end(tree.end(statement))
    return tree.document.insert(end, f"\n{code}".replace("\n", f"\n{indent}"))
