"""Asks git. Nothing here writes to the checkout, the index or the stash."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path

from celery_queue_lint.errors import LintError

LINK, SUBMODULE = "120000", "160000"
# core.fsmonitor names a program, and a checked repository must not choose what we run.
_GIT = ("git", "-c", "core.fsmonitor=false", "--no-optional-locks")
# A hook gets these for its own repository. They would send a submodule's commands there too.
_OF_ONE_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
LISTING = ("ls-files", "-z", "-tsdo", "--exclude-standard")
_asked_ahead: dict[tuple[Path, tuple[str, ...]], "subprocess.Popen[bytes]"] = {}
_DEEPEN = "fetch the whole history (`fetch-depth: 0` on GitHub, `GIT_DEPTH: 0` on GitLab)"


class GitError(LintError):
    """Git cannot be run, or refuses. The message is git's first line."""


def git_root(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if os.path.exists(each / ".git")), None)


def start(top: Path, *words: str, stderr: int = subprocess.PIPE) -> "subprocess.Popen[bytes]":
    env = {name: value for name, value in os.environ.items() if name not in _OF_ONE_REPOSITORY}
    pipe = subprocess.PIPE
    try:
        return subprocess.Popen(
            [*_GIT, *words], cwd=top, env=env, stdin=pipe, stdout=pipe, stderr=stderr
        )
    except OSError as error:
        raise GitError(f"git cannot be run: {error.strerror}") from error


def list_ahead(top: Path) -> None:
    """Have git list a repository while the linter is still loading."""
    with suppress(GitError):  # Whoever needs the listing meets the same error.
        _asked_ahead[top, LISTING] = start(top, *LISTING)


def ask(top: Path, *words: str) -> tuple[str, list[str]]:
    """Git's answer, and its warnings. Exit status 1 is how it answers "there is none"."""
    process = _asked_ahead.pop((top, words), None) or start(top, *words)
    answer, warnings = map(os.fsdecode, process.communicate())
    if process.returncode not in (0, 1):
        cause = warnings.partition("\n")[0].removeprefix("fatal: ")
        raise GitError(f"git: {cause or f'exit status {process.returncode}'}")
    return answer.removesuffix("\n"), warnings.splitlines()


def object_named(top: Path, ref: str, kind: str) -> str:
    """The hash of the commit or tree that a ref leads to, or nothing."""
    found = "" if ref.startswith("-") or "\0" in ref else _parse(top, ref)
    return found and _parse(top, f"{found}^{{{kind}}}")


def _parse(top: Path, name: str) -> str:
    found, _ = ask(top, "rev-parse", "--quiet", "--verify", "--end-of-options", name)
    return found if found.isalnum() else ""


def repository_of(folder: Path) -> Path:
    if (top := git_root(folder)) is None:
        raise LintError(
            f"{folder}: not in a git repository, so there is nothing to compare with; run this "
            "in a clone"
        )
    return top


def merge_base(folder: Path, ref: str) -> str:
    """The commit at which the checkout parted from a ref."""
    top = repository_of(folder)
    if not (head := object_named(top, "HEAD", "commit")):
        raise LintError("the branch has no commit yet, so there is nothing to compare with; commit")
    other = object_named(top, ref, "commit")
    # While a merge waits for its commit, the working tree holds both of its sides.
    sides = filter(None, (head, object_named(top, "MERGE_HEAD", "commit")))
    if other and (base := ask(top, "merge-base", other, *sides)[0]):
        return base
    is_shallow = ask(top, "rev-parse", "--is-shallow-repository")[0] == "true"
    if not other:
        cure = f"this clone is shallow: {_DEEPEN}" if is_shallow else "`git fetch` may bring it"
        raise LintError(f"`{ref}` names no commit; check its spelling, or {cure}")
    if is_shallow:
        raise LintError(
            f"this clone is too shallow to show where it parted from `{ref}`; {_DEEPEN}"
        )
    raise LintError(f"`{ref}` shares no history with HEAD; name the branch that this one left")
