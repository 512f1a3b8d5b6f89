"""NDCG@10 on the orders that came after a cut-off date, beside the best of the peers, chosen with hindsight.

    python -m benchmarks.quality DATA_FOLDER          the four public shops
    python -m benchmarks.quality EVENTS.csv.gz DAYS   any file in the import format, with its last DAYS held back

The past goes through the importer and a rebuild with default tuning, and the lists come from the public calls.

    discover   recommended_for without repeats, against what a known shopper then buys for the first time
    next       recommended_for with repeats, against all that they then buy
    page       also_bought for one product of a later order, against the rest of that order
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean

from django.core.management import call_command

import cfrecommend
from benchmarks import host
from benchmarks.quality_peers import best_peers
from benchmarks.quality_tasks import TOP, Tasks

SHOPS = {"online-retail": 28, "taobao": 1, "tmall": 30, "amazon-grocery": 180}  # and the days held back
Figure = tuple[str, float, str, float]  # task, ours, the best peer, theirs


def ours(tasks: Tasks) -> dict[str, float]:
    with host.project():
        from django.contrib.auth import get_user_model

        from tests.shop.models import Product

        past = tasks.past
        Product.objects.bulk_create((Product(pk=item) for item in past["item"].unique().tolist()), batch_size=2000)
        user = get_user_model()
        users = {key: user(pk=key, username=str(key)) for key in past["shopper"].unique().tolist() if key}
        user.objects.bulk_create(users.values(), batch_size=2000)
        cfrecommend.import_events(
            {column: value or None for column, value in row.items()} for row in past.to_dict("records")
        )
        call_command("cfrecommend_rebuild", verbosity=0, stdout=sys.stderr)

        def answer(task: str, subject: int) -> list[int]:
            if task == "page":
                found = cfrecommend.also_bought(subject, limit=TOP)
            else:
                found = cfrecommend.recommended_for(users[subject], limit=TOP, repeats=task == "next")
            return [each.product.pk for each in found]

        return {task: tasks.ndcg(task, [answer(task, s) for s in tasks.subjects(task)]) for task in tasks.cases}


def measure(path: Path, days: float) -> Iterator[Figure]:
    tasks = Tasks.read(path, days)
    peers = best_peers(tasks)
    for task, score in ours(tasks).items():
        yield task, score, *peers[task]


def main(path: str, days: str | None = None) -> None:
    files = {Path(path): float(days)} if days else {Path(path) / f"{n}.events.csv.gz": d for n, d in SHOPS.items()}
    print("| data, days | task | cfrecommend | best peer | ratio |\n| --- | --- | --- | --- | --- |")
    personal = []
    for file, held_back in files.items():
        for task, score, peer, theirs in measure(file, held_back):
            data = f"{file.name.partition('.')[0]}, {held_back:g}"
            print(f"| {data} | {task} | {score:.4f} | {theirs:.4f} {peer} | {score / theirs:.2f} |", flush=True)
            if task != "page":
                personal.append(score / theirs)
    print(f"\nGeometric mean of the discover and next ratios: {geometric_mean(personal):.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
