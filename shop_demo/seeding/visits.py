"""Simulates what shoppers do: they follow their tastes, restock what runs out, and buy things that go together."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from random import Random
from zlib import crc32

from shop_demo.catalogue import COLLECTIONS, TYPES, ProductType
from shop_demo.models import Product
from shop_demo.seeding.shoppers import Shopper

DAYS = 120
EXPERIMENT = (42, 14)  # it began and ended this many days ago
# In the last fortnight these catch on, which gives "trending" something to find.
FADS = ["hot-water-bottle", "bobble-hat", "throw", "bird-house", "casserole", "moka-pot", "cake-stand", "bauble"]
# For each widget, the chance that a visit sees it, and that a shopper who sees it clicks.
WIDGETS = {
    "recommended_for": (0.8, 0.16),
    "also_bought": (0.7, 0.12),
    "bought_together": (0.6, 0.14),
    "similar_to": (0.4, 0.06),
    "also_viewed": (0.5, 0.08),
    "buy_again": (0.3, 0.15),
    "recently_viewed": (0.4, 0.07),
    "trending": (0.5, 0.06),
    "best_sellers": (0.5, 0.04),
}


@dataclass
class Visit:
    shopper: Shopper
    time: datetime
    challenger: bool | None  # the shopper's side, while the experiment runs. The challenger is "no widgets".
    viewed: list[Product] = field(default_factory=list)
    bought: list[Product] = field(default_factory=list)
    seen: list[str] = field(default_factory=list)  # widgets
    clicked: list[str] = field(default_factory=list)


class Simulation:
    def __init__(self, products: list[Product], now: datetime, random: Random) -> None:
        self.now, self.random = now, random
        self.designs: dict[str, list[Product]] = defaultdict(list)
        for product in products:
            if not product.parent_id:
                self.designs[product.drawing].append(product)

    def visits(self, shopper: Shopper) -> Iterator[Visit]:
        """One shopper's visits, oldest first."""
        random, age = self.random, float(DAYS)
        challenger = random.random() < 0.5
        owned: dict[str, tuple[Product, float]] = {}  # by type: what they bought last, and how many days ago
        while shopper.visits and (age := age - random.expovariate(shopper.visits / 30)) > 0.1:
            side = challenger if EXPERIMENT[0] > age > EXPERIMENT[1] else None
            visit = Visit(shopper, self.now - timedelta(days=age), side)
            self._browse(visit, self._fancy(shopper, age))
            if not side:
                self._use_widgets(visit, age)
            # Nobody needs a second teapot, but tea runs out.
            visit.bought = [each for each in visit.bought if TYPES[each.drawing].every or each.drawing not in owned]
            for slug, (product, bought) in owned.items():
                if 0 < TYPES[slug].every < bought - age and random.random() < (0.45 if visit.bought else 0.1):
                    visit.bought.append(product)
            visit.bought = list({product.drawing: product for product in visit.bought}.values())
            owned |= {product.drawing: (product, age) for product in visit.bought}
            yield visit

    def _fancy(self, shopper: Shopper, age: float) -> ProductType:
        """The type of product that a visit is about."""
        strays = not shopper.story and self.random.random() < 0.15
        kinds = [kind for kind in TYPES.values() if strays or kind.category in shopper.interests]
        craze = 0 if shopper.story else max(0, 14 - age)
        return self.random.choices(kinds, [kind.popularity + craze * (kind.slug in FADS) for kind in kinds])[0]

    def _choose(self, shopper: Shopper, slug: str) -> Product:
        """A design of one type, usually the shopper's favourite: their collection's, or their usual flavour."""
        pattern, designs = COLLECTIONS[shopper.collection].pattern, self.designs[slug]
        if TYPES[slug].editions:
            favourite = designs[crc32(f"{shopper.username} {slug}".encode()) % len(designs)]
        else:
            favourite = next(each for each in designs if each.pattern == pattern)
        return favourite if shopper.story or self.random.random() < 0.85 else self.random.choice(designs)

    def _browse(self, visit: Visit, kind: ProductType) -> None:
        random, product = self.random, self._choose(visit.shopper, kind.slug)
        visit.viewed += [*random.sample(self.designs[kind.slug], random.choice([0, 0, 1, 2])), product]
        visit.viewed.append(random.choice(self.designs[self._beside(kind.slug)]))
        if random.random() < 0.15:
            self._buy(visit, product)

    def _use_widgets(self, visit: Visit, age: float) -> None:
        for widget, (seen, clicked) in WIDGETS.items():
            if self.random.random() < seen:
                visit.seen.append(widget)
                if self.random.random() < clicked:
                    visit.clicked.append(widget)
                    product = self._choose(visit.shopper, self._fancy(visit.shopper, age).slug)
                    visit.viewed.append(product)
                    if self.random.random() < 0.45:
                        self._buy(visit, product)

    def _buy(self, visit: Visit, product: Product) -> None:
        visit.bought.append(product)
        for rank, slug in enumerate(TYPES[product.drawing].goes_with):
            if self.random.random() < 0.7 - 0.15 * rank:
                visit.bought.append(self._choose(visit.shopper, slug))
        while not visit.shopper.story and self.random.random() < 0.55:
            visit.bought.append(self._choose(visit.shopper, self._beside(product.drawing)))

    def _beside(self, slug: str) -> str:
        """A type from the same category, which catches the eye in passing."""
        return self.random.choice([kind.slug for kind in TYPES.values() if kind.category == TYPES[slug].category])
