"""Simulated shoppers: who they are, and what they like."""

from dataclasses import dataclass
from random import Random

from shop_demo.catalogue import COLLECTIONS

COUNT = 2000
NAMES = "Alex Bea Cal Dev Elin Femi Gus Hana Idris Jo Kit Lena Mo Nia Omar Pia Rui Sam Tess Uma Vik Wren Yan Zoe"
# Where shoppers live shapes their tastes, so a profile says something about one who has no history yet.
INTERESTS = {
    "city": ["coffee", "coffee", "desk", "desk", "home", "bath", "kitchen"],
    "town": ["tea", "tea", "kitchen", "kitchen", "home", "bath", "coffee", "gifts"],
    "country": ["garden", "garden", "garden", "outdoors", "outdoors", "tea", "kitchen"],
}


@dataclass(frozen=True)
class Shopper:
    username: str
    name: str
    home: str
    collection: str
    interests: tuple[str, ...]  # categories
    visits: float  # a month
    story: str = ""


PERSONAS = [
    Shopper("maya", "Maya", "city", "Fjord", ("coffee", "desk"), 4, "Brews coffee at her desk, and likes dots"),
    Shopper("arthur", "Arthur", "country", "Kiln", ("garden",), 3, "Keeps an allotment, in earthy colours"),
    Shopper("priya", "Priya", "town", "Meadow", ("tea", "kitchen"), 4, "Bakes for afternoon tea on flowered china"),
    Shopper("tom", "Tom", "country", "Harbour", ("outdoors",), 3, "Walks the coast path, in stripes"),
    Shopper("mei", "Mei", "city", "Kiln", ("desk", "home"), 5, "Writes letters by candlelight"),
    Shopper("noah", "Noah", "country", "Harbour", (), 0, "Just signed up, and lives in the country"),
]


def make_shoppers(random: Random) -> list[Shopper]:
    shoppers = list(PERSONAS)
    for number in range(len(PERSONAS), COUNT):
        home = random.choice(list(INTERESTS))
        shoppers.append(
            Shopper(
                username=f"simulated-{number}",
                name=random.choice(NAMES.split()),
                home=home,
                collection=random.choice(list(COLLECTIONS)),
                interests=tuple(random.sample(INTERESTS[home], 2)),
                visits=random.uniform(0.5, 3),
            )
        )
    return shoppers
