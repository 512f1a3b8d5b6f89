import cfrecommend


def test_a_rebuild_feeds_the_widgets(built):
    assert cfrecommend.also_bought(built[0])[0].product == built[1]
