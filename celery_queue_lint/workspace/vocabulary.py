"""Which files hold each word, so that a search need not go through all of them."""

import re
from collections import defaultdict
from collections.abc import Iterable

_ONLY_WORDS = bytes(n if re.fullmatch(rb"\w", bytes([n])) else ord(" ") for n in range(256))


class Vocabulary:
    def __init__(self, contents: Iterable[tuple[str, bytes]]) -> None:
        self._paths: dict[bytes, list[str]] = defaultdict(list)
        for path, content in contents:
            for word in set(content.translate(_ONLY_WORDS).split()):
                self._paths[word].append(path)
        self._words = b" %b " % b" ".join(self._paths)

    def with_word(self, word: bytes) -> list[str]:
        return self._paths.get(word, [])

    def with_part(self, part: bytes) -> set[str]:
        found: set[str] = set()
        end = 0
        while (at := self._words.find(part, end)) >= 0:
            start, end = self._words.rfind(b" ", 0, at) + 1, self._words.find(b" ", at)
            found.update(self._paths[self._words[start:end]])
        return found
