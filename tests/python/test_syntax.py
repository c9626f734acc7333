"""The outline, the nodes and the comments of a file."""

import ast

import pytest

from celery_queue_lint.python.syntax import nodes
from celery_queue_lint.python.syntax.comments import comments_in
from celery_queue_lint.python.syntax.source import SourceFile

CODE = """\
import a.b as c, d; from ..e import f, g as h
@(  # one
    x . y
)(é="#", *f"{i!r:>{j}} {{#}}")
async def k(l, /, m: "#" = -1e5, *, n=lambda o: (not o)):  # two
    try:
        await p.q(r[1:, s])[t].u  # three
    except (v, w) as z:
        raise
    for a in (yield): b = {**c, 0xf: [f for f in if_ if f]}
"""


def read(text):
    return SourceFile("a.py", text.encode(), {}, {})


def test_the_outline_says_what_each_statement_binds_and_uses():
    found = [(s.kind, s.binds, sorted(s.all_uses)) for s in read(CODE).module.inside()]
    assert found == [
        ("import", ["c", "d"], []),
        ("import", ["f", "h"], []),
        ("def", ["k"], ["=é", "i", "j", "lambda", "o", "x.y()"]),
        ("try", [], []),
        ("expr", [], ["p.q()[].u", "r[]", "s", "t"]),
        ("except", ["z"], ["v", "w"]),
        ("raise", [], []),
        ("for", ["a"], ["yield"]),
        ("assign", ["b"], ["c", "f", "for", "if_"]),
    ]


def test_each_expression_knows_its_range():
    source, seen = read(CODE), 0
    kinds = {"Item": "Subscript", "Mapping": "Dict", "Unary": "UnaryOp", "String": "Constant"}
    kinds |= {each: each for each in ("Name", "Call", "Attribute", "Await", "Lambda")}
    for statement in source.module.inside():
        for each in (*statement.decorators, statement):
            for node in nodes.walk(source.node(each)):
                if expected := kinds.get(type(node).__name__):
                    text = CODE[node.at : node.end]
                    assert type(ast.parse(f"({text})").body[0].value).__name__ == expected
                    assert not isinstance(node, nodes.Name) or text == node.name
                    seen += 1
    assert seen > 25


def test_a_hash_in_a_string_is_no_comment():
    found = comments_in(read(CODE), ".")
    assert [(text, at.line) for (text, at), _ in found] == [
        ("# one", 2),
        ("# two", 5),
        ("# three", 7),
    ]


@pytest.mark.parametrize(
    ("text", "line"),
    [("x = 1\ndef f(:\n", 2), ("if x:\ny = 1\n", 2), ("x = 1\n\nprint 'a'\n", 3)],
)
def test_a_syntax_error_has_its_line(text, line):
    assert read(text).error[1].line == line
