"""Ways to write a module differently and mean the same."""

import libcst as cst

_SPACE = cst.SimpleWhitespace(" ")
_NOISE = r'''r"""app.task( ' " [ { \""" @shared_task def x(): yield global Celery("""'''


class Spacing(cst.CSTTransformer):
    def visit_FormattedString(self, node):
        return False

    def leave_Call(self, original, node):
        return node.with_changes(whitespace_after_func=_SPACE, whitespace_before_args=_SPACE)

    def leave_Attribute(self, original, node):
        return node.with_changes(dot=cst.Dot(_SPACE, cst.SimpleWhitespace(" \\\n  ")))

    def leave_Decorator(self, original, node):
        return node.with_changes(whitespace_after_at=_SPACE)


class Brackets(cst.CSTTransformer):
    def leave_Decorator(self, original, node):
        around = {"lpar": [cst.LeftParen()], "rpar": [cst.RightParen()]}
        return node.with_changes(decorator=node.decorator.with_changes(**around))


class Tabs(cst.CSTTransformer):
    def leave_IndentedBlock(self, original, node):
        return node.with_changes(indent="\t")


class Comments(cst.CSTTransformer):
    def leave_SimpleStatementLine(self, original, node):
        comment = cst.Comment('# é app.conf.task_time_limit = 1 """ ( import *')
        return node.with_changes(trailing_whitespace=cst.TrailingWhitespace(_SPACE, comment))


class _InEachFunction(cst.CSTTransformer):
    def leave_FunctionDef(self, original, node):
        body = node.body.body
        if isinstance(node.body, cst.SimpleStatementSuite):
            body = [cst.SimpleStatementLine(body)]
        return node.with_changes(body=cst.IndentedBlock([cst.parse_statement(self.added), *body]))


class Docstrings(_InEachFunction):
    added = _NOISE


class NestedGenerators(_InEachFunction):
    added = "def _unused():\n    yield 1\n"


class Aliases(cst.CSTTransformer):
    def leave_SimpleStatementLine(self, original, node):
        first = node.body[0]
        if not isinstance(first, cst.ImportFrom) or isinstance(first.names, cst.ImportStar):
            return node
        names = [each.evaluated_alias or each.evaluated_name for each in first.names]
        renamed = [
            each.with_changes(asname=cst.AsName(cst.Name(f"{name}_0")))
            for each, name in zip(first.names, names, strict=True)
        ]
        back = [cst.parse_statement(f"{name} = {name}_0").body[0] for name in names]
        return node.with_changes(body=[first.with_changes(names=renamed), *back, *node.body[1:]])


REWRITES = (Spacing, Brackets, Tabs, Comments, Docstrings, NestedGenerators, Aliases)


def rewritten(text, rewrites):
    module = cst.parse_module(text)
    for rewrite in rewrites:
        module = module.visit(rewrite())
    return module.code
