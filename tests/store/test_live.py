from django.db import transaction

from cfrecommend import best_sellers
from tests.factories import buy


def test_a_build_that_is_rolled_back_is_served_no_longer(products, rebuild):
    with transaction.atomic():
        for shopper in "abcde":
            buy(shopper, *products[:2])
        rebuild()
        assert best_sellers()
        transaction.set_rollback(True)
    assert best_sellers() == []
