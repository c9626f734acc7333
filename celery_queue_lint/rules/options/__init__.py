"""CQL6xx: settings and options that Celery ignores or refuses."""

from celery_queue_lint.rules.options import ignored_option, ignored_setting, refused_setting

RULES = (
    ignored_setting.RULE,
    ignored_option.RULE,
    refused_setting.RULE,
)
