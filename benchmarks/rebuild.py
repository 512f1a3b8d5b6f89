"""Times a whole rebuild beside the usual way to get one table of neighbours.

    python -m benchmarks.rebuild [--database sqlite postgresql] [--events 1000000 10000000] [--file events.csv.gz]

Each figure comes from a process of its own, after its imports and with the compiled code loaded.
The peer needs shoppers, so a file must name them.
"""

import argparse
import json
import resource
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import django
import numpy as np
from django.db import connection, models, transaction

from benchmarks import host, shops

PEER = "values_list, implicit, bulk_create"
NEIGHBOURS = 50


class Row(NamedTuple):
    what: str
    input: str
    ours: float
    peer_name: str
    peer: float


def rows(vendors: Sequence[str], sizes: Sequence[int], files: Sequence[Path] = (), repeats: int = 3) -> Iterator[Row]:
    """Seconds, unless `what` names another unit. Less is better."""
    with host.project():  # so that no figure holds the compiler's time
        host.fill(shops.generate(20_000))
        _measure("ours", 1)
    for vendor in vendors:
        seconds = {}
        for source in [*files, *sizes]:
            with host.project(vendor):
                if isinstance(source, Path):
                    host.fill_from(source)
                else:
                    host.fill(shops.generate(source))
                ours, peer = _measure("ours", repeats), _measure("peer", min(repeats, 2))
            name = f"{source.name if isinstance(source, Path) else f'{source:,} simulated events'}, {vendor}"
            seconds[source] = ours["again"]
            yield Row("rebuild", name, ours["again"], PEER, peer["again"])
            yield Row("first rebuild", name, ours["first"], PEER, peer["again"])
            yield Row("rebuild, peak GB", name, ours["memory"], PEER, peer["memory"])
            if source in sizes and source / 10 in seconds:
                yield Row("ten times the events", name, ours["again"], "a tenth of them", seconds[source / 10])


def _measure(side: str, repeats: int) -> dict[str, float]:
    command = [sys.executable, "-m", "benchmarks.rebuild", "--side", side, "--repeats", str(repeats)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def _ours(repeats: int) -> dict[str, float]:
    from cfrecommend.building.rebuild import rebuild
    from cfrecommend.engine.modelling.model import Model
    from cfrecommend.engine.params import Params

    Model(shops.generate(2_000), Params()).ranker()
    # The second has no old build to delete yet, so it would flatter us.
    first, _, *again = [_timed(rebuild) for _ in range(repeats + 2)]
    return {"first": first, "again": min(again)}


def _peer(repeats: int) -> dict[str, float]:
    """It is spared deleting its old pairs, and its table has one index."""
    from implicit.nearest_neighbours import CosineRecommender
    from scipy.sparse import csr_matrix

    from cfrecommend.models import Event

    class Pair(models.Model):  # noqa: DJ008
        source = models.IntegerField(db_index=True)
        target = models.IntegerField()
        score = models.FloatField()

        class Meta:
            app_label = "shop"

    def run() -> None:
        shopper, item = np.array(list(Event.objects.exclude(shopper=None).values_list("shopper", "item"))).T
        model = CosineRecommender(K=NEIGHBOURS)
        model.fit(csr_matrix((np.ones(len(item)), (shopper, item))), show_progress=False)
        found = model.similarity.tocoo()
        pairs = zip(found.row.tolist(), found.col.tolist(), found.data.tolist(), strict=True)
        with transaction.atomic():
            Pair.objects.bulk_create((Pair(source=a, target=b, score=c) for a, b, c in pairs), batch_size=5_000)

    warnings.simplefilter("ignore")
    times = []
    for _ in range(repeats):
        with connection.schema_editor() as editor:
            editor.create_model(Pair)
        times.append(_timed(run))
        with connection.schema_editor() as editor:
            editor.delete_model(Pair)
    return {"again": min(times)}


def _timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _peak_gigabytes() -> float:
    status = Path("/proc/self/status")
    if status.exists():  # on Linux, ru_maxrss would include the peak of the process that started this one
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e9
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", nargs="+", default=["sqlite", "postgresql"])
    parser.add_argument("--events", nargs="*", type=int, default=list(shops.SIZES))
    parser.add_argument("--file", nargs="*", type=Path, default=[])
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--side", choices=["ours", "peer"], help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.side:
        django.setup()
        print(json.dumps({"ours": _ours, "peer": _peer}[args.side](args.repeats) | {"memory": _peak_gigabytes()}))
        return
    for row in rows(args.database, args.events, args.file, args.repeats):
        print(f"{row.what:22}{row.input:44}{row.ours:8.2f}  {row.peer:8.2f}  {row.peer_name}", flush=True)


if __name__ == "__main__":
    main()
