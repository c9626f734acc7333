import pytest

from celery_queue_lint.semantics.launcher_values import values_in


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("ENV CONF shop.prod", ["shop.prod"]),
        ('ENV A=1 CONF="shop.prod"', ["shop.prod"]),
        ("env = CONF=shop.prod\n", ["shop.prod"]),
        ('environment=A="1",CONF="shop.prod"', ["shop.prod"]),
        ("CONF ?= shop.prod", ["shop.prod"]),
        ("  CONF: 'shop.prod'  # was shop.old", ["shop.prod"]),
        ('{"CONF":"shop.prod"}', ["shop.prod"]),
        ("- name: CONF\n  value: shop.prod-eu\n", ["shop.prod-eu"]),
        ('{"name": "CONF", "value": "shop.prod"}', ["shop.prod"]),
        ("CONF=${CONF:-shop.prod}", ["shop.prod"]),
        ("CONF=redis://${HOST}:6379/0", ["redis://${HOST}:6379/0"]),
        ("CONF=shop.${STAGE}", ["shop.${STAGE}"]),
        ("# CONF=shop.old\n; CONF=shop.older", []),
        ("TEST_CONF=shop.test", []),
        ("echo CONF is missing", []),
        ("CONF=\nOTHER=1", []),
    ],
)
def test_only_whole_assignments_give_values(text, values):
    assert [*values_in(text, "CONF")] == values
