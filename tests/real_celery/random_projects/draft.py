"""A project being drawn, and the small choices that all its parts make."""

from collections import defaultdict
from itertools import count

from hypothesis import strategies as st


class Draft:
    """No queue or limit is used twice, so a wrong answer shows where it came from."""

    def __init__(self, draw):
        self.draw = draw
        self.task_names = []
        self._imports = defaultdict(list)
        self._bodies = defaultdict(list)
        self._numbers = count(1)

    def pick(self, *choices):
        """Hypothesis shrinks towards the first choice, so that one is the plainest."""
        return self.draw(st.sampled_from(choices))

    def one_in(self, times):
        return self.pick(*range(times)) == times - 1

    def several(self, make, least, most):
        return [make() for _ in range(self.pick(*range(least, most + 1)))]

    def name(self, stem):
        return f"{stem}{next(self._numbers)}"

    def value(self, option):
        """Source text. Soft limits stay below hard ones, or Celery would refuse to send."""
        match option:
            case "queue":
                return f'"{self.name("q")}"'
            case "time_limit":
                return str(10_000 + next(self._numbers))
            case "soft_time_limit":
                return str(next(self._numbers))
        return self.pick("True", "False")

    def options(self):
        """Some task options. Now and then one is unset, which differs from leaving it out."""
        return {
            option: self.pick(*unset) if self.one_in(8) else self.value(option)
            for option, unset in (
                ("queue", ["None"]),
                ("time_limit", ["None", "0"]),
                ("soft_time_limit", ["None", "0"]),
                ("acks_late", ["None"]),
            )
            if self.one_in(3)
        }

    def write(self, module, *lines):
        self._bodies[module] += lines

    def require(self, module, line):
        if line not in self._imports[module]:
            self._imports[module].append(line)
        self.write(module)

    def refer(self, module, home, name):
        """Import a name that `home` defines, and say how `module` then spells it."""
        if module == home:
            return name
        package, _, leaf = home.rpartition(".")
        ways = [
            (f"from {home} import {name}", name),
            (f"from {home} import {name} as the_{name}", f"the_{name}"),
            (f"import {home} as {leaf}_module", f"{leaf}_module.{name}"),
        ]
        if package == module.rpartition(".")[0]:
            ways.append((f"from .{leaf} import {name}", name))
        line, spelling = self.pick(*ways)
        self.require(module, line)
        return spelling

    def files(self):
        files = {}
        for module, body in self._bodies.items():
            parts = module.split(".")
            for depth in range(1, len(parts)):
                files.setdefault("/".join([*parts[:depth], "__init__.py"]), "")
            files["/".join(parts) + ".py"] = "\n".join([*self._imports[module], *body, ""])
        return files


def keywords(values, *before):
    return ", ".join([*before, *(f"{key}={value}" for key, value in values.items())])


def mapping(values):
    return "{" + ", ".join(f'"{key}": {value}' for key, value in values.items()) + "}"


def assignments(values, indent=""):
    return [f"{indent}{key} = {value}" for key, value in values.items()]
