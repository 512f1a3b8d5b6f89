import pytest

from cfrecommend.building import publishing, work
from cfrecommend.building.rebuild import rebuild
from cfrecommend.models import Build, Event, Tuning
from cfrecommend.store import live
from tests.building.shop import once_at, rows


def tuning(**values):
    return Tuning.objects.create(values=values)


def test_values_that_the_live_build_serves_go_live_at_once(built):
    draft = tuning(repeats=True)
    assert publishing.publish(draft) is None
    assert live.current().tuning == draft
    assert Tuning.objects.get().published


def test_other_values_go_live_together_with_their_build(built):
    draft, before = tuning(min_buyers=50), live.current().build
    job = publishing.publish(draft)
    assert (live.current().tuning, live.current().build) == (None, before)
    work.run_job(job.pk)
    assert (live.current().tuning, live.current().pending) == (draft, None)
    assert not rows()["rules"]


def test_any_later_rebuild_makes_up_for_a_lost_one(built):
    publishing.publish(draft := tuning(min_buyers=50))
    rebuild()
    assert live.current().tuning == draft


@pytest.mark.parametrize("second", [{"repeats": True}, {"min_buyers": 2}])
def test_the_last_tuning_published_wins_over_a_rebuild_under_way(built, second):
    publishing.publish(tuning(min_buyers=50))
    last = tuning(**second)
    rebuild(progress=once_at("products", lambda: publishing.publish(last)))
    assert live.current().tuning == last
    assert publishing.serves(live.current().build, last)
    assert not Build.objects.filter(state=Build.State.RUNNING).exists()


def test_a_held_build_can_be_released_once(built):
    Event.objects.all().delete()
    build = rebuild()
    assert publishing.held() == build
    assert publishing.release(build)
    assert live.current().build == build
    assert not publishing.release(build)
