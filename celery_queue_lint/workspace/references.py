"""The modules that a Python file imports or names, and those that a launcher starts."""

import ast
import re
import warnings
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Set
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from celery_queue_lint.text.patterns import lazy_regex

WORD = lazy_regex(rb"[\w\x80-\xff]+")
_DOTTED = lazy_regex(r"(\w+(?:\.\w+)*)(?::[\w.]+)?")
_LOADS_MODULES = lazy_regex(
    r"(?i)\w*(?:apps|imports|include|modules)|autodiscover_tasks|import_module|config_from_object"
)
_LIKE_IMPORT = lazy_regex(
    rb"""from (?<!\wfrom) [ \t]* [\w.\x80-\xff]+ (?: [ \t] | \\\r?\n )* import [ \t]*
         (?: \( (?: [^()\#] | \#.*\n )* \) | (?: [\w \t,*\x80-\xff] | \\\r?\n )+ )
       | import [ \t] (?: [\w. \t,\x80-\xff] | \\\r?\n )+""",
    re.VERBOSE,
)
# The first line of an import, or one that holds only names, as its further lines do.
_MAY_BE_IMPORT = lazy_regex(
    rb"(?:.*[:;])?[\s\xef\xbb\xbf]*(?:from|import)\b|[\w\s,.()\\\x80-\xff]*(?:[#;]|$)"
)
_LIKE_NAME = lazy_regex(rb"""["']([\w.\x80-\xff]+)(?=["':])""")
_QUOTED = lazy_regex(rb"""["']([\w.:\x80-\xff]+)(?=["'])""")
BARE_NAME_WORDS = b"imports import_ importlib include module plugin __all__".split()
_MAY_LOAD = (b"apps", b"imports", b"include", b"module", b"autodiscover", b"config_from")
_IN_A_WORD = lazy_regex(r"[\w-]")
_LAUNCHED = lazy_regex(
    r"""(?P<by> -A | --app | -I | --include | --config | -m | python[\d.]* | bash | sh )
    (?: [\s"',=\\] | -\s )+
    (?=(?P<word> [\w./] [\w./,-]* ))""",
    re.VERBOSE,
)


class Use(Enum):
    IMPORTED = auto()
    NAMED = auto()  # by a string, which may go on past the module's name
    LOADED = auto()  # as Django loads an app, and Celery its tasks


class Reference(NamedTuple):
    """`level` counts the dots of a relative import."""

    name: str
    use: Use
    level: int = 0


class Search:
    """What may be a reference with one of some words. It errs towards too many."""

    def __init__(self, words: Iterable[bytes]) -> None:
        self._words = frozenset(words)
        # Every name of a test holds this word, and one search is quicker than hundreds.
        self._needles = {b"test" if b"test" in word else word for word in self._words}

    def within(self, content: bytes) -> Iterator[Reference]:
        yield from like_names(b"\n".join(self._lines(content)), content)
        yield from self.imports(content)

    def imports(self, content: bytes) -> Iterator[Reference]:
        if any(map(_MAY_BE_IMPORT.match, self._lines(content))):
            yield from like_imports(content, self._words)

    def _lines(self, content: bytes) -> Iterator[bytes]:
        for needle in self._needles:
            for line in _lines_with(needle, content):
                if not self._words.isdisjoint(WORD.findall(line.removeprefix(BOM_UTF8))):
                    yield line


def in_python(content: bytes) -> list[Reference]:
    """For a file that this Python cannot parse, whatever looks like a reference."""
    tree = _parsed(content)
    return list(_references(tree) if tree else seeming(content))


def seeming(content: bytes) -> list[Reference]:
    return [*like_imports(content), *like_names(content, content)]


def like_imports(content: bytes, words: Set[bytes] = frozenset()) -> Iterator[Reference]:
    """What looks like an import, even in a comment; with `words`, only if it holds one of them."""
    for piece in _import_like_parts(content):
        if not words or not words.isdisjoint(WORD.findall(piece)):
            tree = _parsed(piece.rstrip(b", \t"))
            yield from _references(tree) if tree else ()


@lru_cache(maxsize=1024)
def _import_like_parts(content: bytes) -> list[bytes]:
    return _LIKE_IMPORT.findall(content)


def like_names(part: bytes, content: bytes) -> Iterator[Reference]:
    """The strings in a part of a file that may name modules, taken in their widest sense."""
    for text in _LIKE_NAME.findall(part):
        if b"." in text or _may_load(content):
            is_loaded = _may_load(content)
            yield Reference(text.decode(errors="replace"), Use.LOADED if is_loaded else Use.NAMED)


@lru_cache(maxsize=1)
def _may_load(content: bytes) -> bool:
    return any(map(content.lower().__contains__, _MAY_LOAD))


def quoted(content: bytes, word: str) -> set[str]:
    """The strings with a word in them that are spelt like a module's name."""
    needle = word.encode(errors="replace")
    lines = b"\n".join(_lines_with(needle, content))
    found = (each for each in _QUOTED.findall(lines) if needle in WORD.findall(each))
    return {each.decode(errors="replace") for each in found}


def quoted_names(content: bytes, word: str) -> set[str]:
    """One without a dot counts only in a file that may import by such a name."""
    found = quoted(content, word)
    dotted = {each for each in found if "." in each}
    takes_bare = found != dotted and any(map(content.lower().__contains__, BARE_NAME_WORDS))
    return found if takes_bare else dotted


def _lines_with(needle: bytes, content: bytes) -> Iterator[bytes]:
    end = 0
    while end < len(content) and (at := content.find(needle, end)) >= 0:
        end = content.find(b"\n", at) + 1 or len(content)
        yield from content[content.rfind(b"\n", 0, at) + 1 : end].splitlines()


def in_launcher(text: str) -> Iterator[tuple[str, bool]]:
    """Each word that may be a module or a script, and whether it is Celery that is given it."""
    # The line break in front gives every comment, and every match, a character before it.
    text = re.sub(r"\n[ \t]*#.*", "", f"\n{text}")
    for found in _LAUNCHED.finditer(text):
        # As a lookbehind, this test would keep the search from skipping ahead.
        if not _IN_A_WORD.match(text, found.start() - 1):
            for word in filter(None, found["word"].split(",")):
                yield word, found["by"].startswith("-") and found["by"] != "-m"


def _parsed(content: bytes) -> ast.AST | None:
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(content)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None


def _references(tree: ast.AST) -> Iterator[Reference]:
    pending = [(tree, Use.NAMED)]
    for node, use in pending:
        match node:
            case ast.Name() | ast.Attribute(ast.Name()):
                pass  # Most nodes, and they hold no text.
            case ast.Import(names):
                yield from (Reference(each.name, Use.IMPORTED) for each in names)
            case ast.ImportFrom(module, names, level):
                for each in names:
                    name = f"{module}.{each.name}" if module else each.name
                    yield Reference(name, Use.IMPORTED, level)
            case ast.Constant(str(text)):
                found = _DOTTED.fullmatch(text)
                if found and (use is Use.LOADED or "." in found[1]):
                    yield Reference(found[1], Use.LOADED if ".apps." in text else use)
            case ast.If(test, _, otherwise) if _label(test) == "TYPE_CHECKING":
                pending += [(each, use) for each in otherwise]
            case _ if not (label := _label(node)).startswith("TEST_"):
                use = Use.LOADED if label and _LOADS_MODULES.fullmatch(label) else use
                pending += [(each, use) for each in ast.iter_child_nodes(node)]


def _label(node: ast.AST) -> str:
    """The name that a node assigns, calls or passes its strings as."""
    match node:
        case ast.Name(name) | ast.Attribute(_, name) | ast.keyword(str(name)):
            return name
        case ast.Subscript(_, ast.Constant(str(name))):
            return name
        case ast.Call(ast.Attribute(inner, "append" | "extend" | "insert")):
            return _label(inner)
        case ast.Assign([inner, *_]) | ast.AugAssign(inner) | ast.AnnAssign(inner):
            return _label(inner)
        case ast.Call(inner):
            return _label(inner)
    return ""
