"""What the shop sells. Each TOML file here is a category, and each entry in it a type of product with its drawing."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class ProductType:
    slug: str
    category: str
    name: str
    text: str
    price: int
    drawing: str  # SVG shapes on a 200 × 200 canvas, with $names for the paints of shop_demo.pictures
    editions: dict[str, str] = field(default_factory=dict)  # name: colour. Without any, it is made in each collection.
    popularity: float = 1
    every: int = 0  # days until a shopper runs out of it, if they do
    goes_with: list[str] = field(default_factory=list)  # types that shoppers tend to add to the same order
    words: list[str] = field(default_factory=list)  # an imported product with one in its name gets this drawing


@dataclass(frozen=True)
class Collection:
    pattern: str
    colours: tuple[str, ...]
    text: str
    markup: float


COLLECTIONS = {
    "Harbour": Collection("stripes", ("navy", "sky", "red"), "In Harbour's seaside stripes.", 1.0),
    "Meadow": Collection("flowers", ("sage", "rose", "lilac"), "Scattered with Meadow's daisies.", 1.1),
    "Kiln": Collection("plain", ("terracotta", "mustard", "olive"), "In Kiln's plain, earthy colours.", 0.9),
    "Fjord": Collection("dots", ("teal", "charcoal", "plum"), "Dotted with Fjord's falling snow.", 1.2),
}

_FILES = {
    path.stem.partition("-")[2]: tomllib.loads(path.read_text(encoding="utf-8"))
    for path in sorted(Path(__file__).parent.glob("*.toml"))
}
CATEGORIES: dict[str, tuple[str, str]] = {slug: (file["name"], file["tagline"]) for slug, file in _FILES.items()}
TYPES = {
    slug: ProductType(slug, category, **entry)
    for category, file in _FILES.items()
    for slug, entry in file["types"].items()
}
