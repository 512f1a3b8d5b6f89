"""The commands that print rules and evaluations, and the jobs that replay and tune."""

import csv
import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from benchmarks import shops
from cfrecommend import limits
from cfrecommend.building import jobs, work
from cfrecommend.engine.params import METHODS
from cfrecommend.engine.training import search
from cfrecommend.models import Event, Item, Job, Tuning
from cfrecommend.store import live
from tests.factories import buy, make_products
from tests.shop.models import CodedProduct


def run(command, *args):
    out = StringIO()
    call_command(command, *args, stdout=out, stderr=StringIO())
    return out.getvalue()


def rules(*args):
    header, *found = csv.reader(StringIO(run("cfrecommend_rules", *args)))
    assert header == ["antecedent", "consequent", "count", "support", "confidence", "lift"]
    return {(left, right): [float(figure) for figure in figures] for left, right, *figures in found}


def done(kind, **arguments):
    work.run_job(jobs.launch(kind, **arguments).pk)
    job = jobs.latest(kind, **arguments)
    assert job.state == Job.State.DONE
    return job.result


@pytest.fixture
def history(db):
    events = shops.generate(1_500, shoppers=60, products=100).events
    items = Item.objects.bulk_create(Item(id=n, key=str(p.pk)) for n, p in enumerate(make_products(100), 1))
    columns = (getattr(events, name).tolist() for name in ("shopper", "item", "kind", "time", "order"))
    Event.objects.bulk_create(
        Event(shopper_id=shopper, item=items[item - 1], kind=kind, time=time, order_id=order or None)
        for shopper, item, kind, time, order in zip(*columns, strict=True)
    )


def test_without_thresholds_the_live_builds_rules_are_printed(built):
    found = rules()
    assert len(found) == 4
    assert found[str(built[0].pk), str(built[1].pk)] == pytest.approx([8, 8 / 38, 1, 38 / 8])


def test_with_a_threshold_every_textbook_rule_is_mined_afresh(products):
    buy("a", *products[:3])
    buy("b", products[0])
    first, second, third = (str(product.pk) for product in products[:3])
    found = rules("--min-support=0.5", "--min-confidence=0.6")
    assert found["+".join(sorted([first, second])), third] == [1, 0.5, 1, 2]
    assert (len(found), len(rules("--min-support=0.5", "--max-size=2"))) == (7, 6)


def test_keys_stay_text_in_a_spreadsheet_and_ordinary_ones_are_untouched(db, settings):
    settings.CFRECOMMEND = {"PRODUCT_MODEL": "shop.CodedProduct", "AVAILABLE": {}}
    buy("a", *(CodedProduct.objects.create(code=code) for code in ["007", 'a,"b', "=1+1"]))
    assert {right for _, right in rules("--min-support=1")} == {"007", 'a,"b', "'=1+1"}
    assert not any(left.startswith("=") for left, _ in rules("--min-support=1"))


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ([], "no build"),
        (["--min-support=2"], "from 0 to 1"),
        (["--min-confidence=nan"], "from 0 to 1"),
        (["--max-size=1"], "at least 2"),
        (["--min-support=0"], "100"),
    ],
)
def test_impossible_requests_for_rules_are_refused(products, monkeypatch, args, cause):
    monkeypatch.setattr(limits, "ASSOCIATION_RULES", 100)
    buy("a", *products[:6])
    with pytest.raises(CommandError, match=cause):
        rules(*args)


def test_the_evaluation_sets_the_tuning_beside_every_classic_method(history):
    report = json.loads(run("cfrecommend_evaluate", "--json"))
    methods = report["tasks"]["next"]["methods"]
    assert set(methods) == {"tuning", *METHODS} - {"blend"}
    assert "{:.3f} [{:.3f}, {:.3f}]".format(*methods["tuning"]["ndcg"]) in run("cfrecommend_evaluate")


@pytest.mark.parametrize("args", [[], ["--days=-1"], ["--tuning=999"]])
def test_an_evaluation_that_cannot_be_made_is_refused(products, args):
    with pytest.raises(CommandError):
        run("cfrecommend_evaluate", *args)


def test_a_draft_is_replayed_against_live_and_best_sellers(history):
    draft = Tuning.objects.create(values={"method": "best_sellers"})
    verdicts = done("replay", tuning=draft.pk)["verdicts"]
    assert (set(verdicts), verdicts["best_sellers"]) == ({"live", "best_sellers"}, "unclear")


def test_tune_for_me_saves_what_it_finds_as_a_draft(db, monkeypatch):
    monkeypatch.setattr(search, "MOST_TRIALS", 5)
    products = make_products(40)
    for size in 1, 2:  # each buys one of a pair, and later both
        for number in range(120):
            buy(f"s{number}", *products[number % 20 * 2 :][:size])
    live.announce(tuning=Tuning.objects.create(values={"method": "rules", "min_lift": 100}))
    result = done("tune")
    assert result["after"] > result["before"]
    draft = Tuning.objects.get(pk=result["tuning"], published=None)
    assert draft.params.method == "rules"
    assert draft.params.min_lift < 100


def test_too_little_history_is_an_answer_and_not_a_failure(products):
    assert done("tune") == {"too_little": True}
