"""The recipes of a Makefile."""

import re
from collections.abc import Iterator, Mapping

from celery_queue_lint import limits
from celery_queue_lint.deploy.launch import UNSET
from celery_queue_lint.deploy.launcher_files import LauncherFiles, shared_start
from celery_queue_lint.deploy.service import Service
from celery_queue_lint.model.values import HOLE, Location
from celery_queue_lint.text.patterns import lazy_regex

_LINE = lazy_regex(r"(?m)^(?:.*\\\n)*.*")
_ASSIGNMENT = lazy_regex(r"(export +)?([\w.-]+)\s*([:?+!]*)=\s*([^#]*)")
_FOR_DEVELOPMENT = lazy_regex(r"^dev(?!ice)|(?<![a-z])(?:dev|local|debug)(?![a-z])")
_REFERENCE = lazy_regex(r"\$(?:(\$)|[({]([\w.-]+)[)}]|\((?:[^()]|\([^()]*\))*\)|[@<^*])")
# The idiom that hands a target the words that follow it.
_OTHER_GOALS = lazy_regex(r"\$\(filter-out +\$@, *\$\(MAKECMDGOALS\)\)")
_NAME = lazy_regex(r"(?:^|/)(?:GNUm|M|m)akefile(?:\.[\w.]+)?$|\.(?:mk|make)$")


def find(path: str, launchers: LauncherFiles) -> list[str]:
    return [path] if _NAME.search(path) else []


def read(path: str, launchers: LauncherFiles) -> Iterator[Service]:
    return _recipes(path, launchers, launchers.env, {}, [])


def run_by(
    arguments: list[str], env: Mapping[str, str], near: str, launchers: LauncherFiles
) -> list[Service]:
    """The recipes that `make ARGUMENTS` runs, from the nearest Makefile that has any."""
    given = dict(word.split("=", 1) for word in arguments if re.match(r"\w+=", word))
    goals = [word for word in arguments if re.fullmatch(r"\w[\w./-]*", word)]
    paths = [path for path in sorted(launchers.relevant) if goals and _NAME.search(path)]
    paths.sort(key=lambda path: -shared_start(path.split("/"), near.split("/")))
    found = ([*_recipes(path, launchers, env, given, goals)] for path in paths)
    return next(filter(None, found), [])


def _recipes(
    path: str,
    launchers: LauncherFiles,
    outer: Mapping[str, str],
    given: Mapping[str, str],
    goals: list[str],
) -> Iterator[Service]:
    """Those of the goals and their prerequisites; with no goal, all."""
    text = launchers.text(path)
    variables = dict(outer)
    exported, recipes, target, number = [], [], "", 1
    specific: dict[str, dict[str, str]] = {}
    needs: dict[str, list[str]] = {}
    for found in _LINE.finditer(text):
        line = _OTHER_GOALS.sub("" if len(goals) == 1 else HOLE, found[0].replace("\\\n", " "))
        if line.startswith("\t") and target:
            recipes.append((line.strip().lstrip("@-+"), Location(path, number, 2), target))
        elif assignment := _ASSIGNMENT.match(line):
            export, name, sign, value = assignment.groups()
            value = HOLE if sign == "!" else value.strip()
            if sign == "+":
                variables[name] = f"{variables.get(name, '')} {value}"
            elif sign != "?" or name not in variables:
                variables[name] = _expand(value, variables, "$$") if ":" in sign else value
            exported += [name] if export else []
        elif rule := re.match(r"([^\s:#][^:#]*):+\s*(.*)", line):
            target = rule[1].split()[0]
            if own := _ASSIGNMENT.match(rule[2]):
                specific.setdefault(target, {})[own[2]] = own[4].strip()
            else:
                needs[target] = rule[2].partition("#")[0].split()
        number += found[0].count("\n") + 1
    variables |= given
    wanted = [*goals]
    for goal in wanted:
        wanted += [each for each in needs.get(goal, ()) if each not in wanted]
    recipes = [each for each in recipes if not goals or each[2] in wanted]
    env = {name: _expand(variables[name], variables) for name in exported}
    hidden = bool(re.search(r"(?m)^-?include ", text))
    for recipe, at, owner in recipes:
        # A target's own variables hold in the recipes of its prerequisites too.
        callers = [each for each in specific if owner in needs.get(each, ())]
        for name in callers or [owner]:
            command = _expand(recipe, variables | specific.get(name, {}) | specific.get(owner, {}))
            if re.search(r"celery|worker|beat|\.sh\b|^\S*/", command):
                yield Service(
                    command,
                    at,
                    name,
                    env=env,
                    hidden_env=hidden,
                    development=bool(_FOR_DEVELOPMENT.search(name)),
                    profiles=frozenset([name]),
                    makeshift=True,
                )


def _expand(text: str, variables: Mapping[str, str], dollar: str = "$") -> str:
    expanded: dict[str, str] = {}

    def substitute(found: re.Match[str]) -> str:
        name = found[2]
        if not name:
            return dollar if found[1] else HOLE
        if name not in expanded:
            expanded[name] = HOLE  # what a variable that refers to itself comes to
            value = _REFERENCE.sub(substitute, variables.get(name, UNSET))
            expanded[name] = value if len(value) <= limits.TEXT_LENGTH else HOLE
        return expanded[name]

    return _REFERENCE.sub(substitute, text)
