"""Keeps passwords, which broker URLs hold, out of everything that is printed or stored."""

from celery_queue_lint.text.patterns import lazy_regex

_CREDENTIALS = lazy_regex(r"(?<=://)\S*@")
_MAY_BE_SECRET = lazy_regex(
    r"""(?i)(://|(?:pass|pwd|secret|token|broker|backend|auth|_key|_url)[\w-]*["'\]]*\s*[=:]"""
    r"""|\s-b\s|\s--(?:broker|result-backend)\s).+"""
)


def redact(text: str) -> str:
    return _CREDENTIALS.sub("***@", text) if "://" in text else text


def without_secrets(line: str) -> str:
    """Cut a line of source where a secret may begin: a URL is often built from several parts."""
    return _MAY_BE_SECRET.sub(r"\1...", line[:1000])
