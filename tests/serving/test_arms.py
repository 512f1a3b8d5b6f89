from itertools import count

from django.utils import timezone

from cfrecommend import best_sellers, recommended_for
from cfrecommend.models import Enrolment, Experiment, Tuning
from cfrecommend.store.keys import shopper_ids
from tests.factories import buy
from tests.serving.conftest import codes, of


def run(built, challenger, **fields):
    """Start an experiment, and return a shopper from each side who has bought product 2."""
    experiment = Experiment.objects.create(name="Test", challenger=challenger, started=timezone.now(), **fields)
    shoppers = [next(str(n) for n in count() if experiment.draw(str(n)) == side) for side in (False, True)]
    for shopper in shoppers:
        buy(shopper, built[2])
    return shoppers


def test_one_side_sees_no_widgets_and_the_untracked_see_the_live_ones(built):
    live, challenger = run(built, "nothing")
    assert [len(recommended_for(who)) for who in (live, challenger, None)] == [6, 0, 6]


def test_one_side_sees_best_sellers_that_claim_nothing(built):
    live, challenger = run(built, "best_sellers")
    assert recommended_for(live)[0].product == built[3]
    assert of(recommended_for(challenger)) == of(best_sellers(exclude=[built[2]]))
    assert set(codes(recommended_for(challenger))) == {"filler"}


def test_one_side_sees_another_tuning(built):
    live, challenger = run(built, "tuning", tuning=Tuning.objects.create(values={"repeats": True}))
    assert [built[2] in of(recommended_for(who, limit=20)) for who in (live, challenger)] == [False, True]


def test_other_widgets_are_left_alone(built):
    _, challenger = run(built, "nothing", widgets=["buy_again"])
    assert len(recommended_for(challenger)) == 6


def test_an_enrolment_outranks_the_draw(built):
    live, _ = run(built, "nothing")
    experiment, shopper = Experiment.objects.get(), shopper_ids([live])[live]
    Enrolment.objects.create(experiment=experiment, shopper_id=shopper, challenger=True, time=0)
    assert recommended_for(live) == []
