import cfrecommend
from cfrecommend import testing
from cfrecommend.tracking import save_refund


def test_two_baskets_are_enough_to_fill_the_widgets(products):
    testing.train(products[:2], products[2:4])
    assert [each.product for each in cfrecommend.bought_together(products[0])] == [products[1]]


def test_tracked_lists_what_still_counts(products):
    first, second = (str(product.pk) for product in products[:2])
    cfrecommend.track("a", "view", first)
    save_refund(testing.buy("b", first, second), [first])
    assert testing.tracked("a") == [("view", first)]
    assert testing.tracked() == [("view", first), ("purchase", second)]
