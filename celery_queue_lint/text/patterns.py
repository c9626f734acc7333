"""Regular expressions that are compiled when first used. A run needs few of the hundreds."""

import re
from typing import AnyStr, cast


class _Uncompiled:
    def __init__(self, pattern: str | bytes, flags: int) -> None:
        self.pattern = pattern
        self.flags = int(flags)

    def __getattr__(self, name: str) -> object:
        setattr(self, name, found := getattr(re.compile(self.pattern, self.flags), name))
        return found


def lazy_regex(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Use its methods: the functions of `re` do not take it."""
    return cast("re.Pattern[AnyStr]", _Uncompiled(pattern, flags))
