"""A module's name, as its path spells it."""


def stem_of(path: str) -> str:
    """A module's path without its ending, which for a package is its folder."""
    return path.removesuffix(".py").removesuffix("__init__").rstrip("/")


def leaf_of(path: str) -> str:
    return stem_of(path).rpartition("/")[2]
