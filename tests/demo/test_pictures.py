from xml.etree import ElementTree

import pytest

from shop_demo.catalogue import COLLECTIONS, TYPES
from shop_demo.pictures import COLOURS, draw


@pytest.mark.parametrize("collection", COLLECTIONS.values(), ids=COLLECTIONS)
def test_every_type_has_its_own_well_formed_picture_in_every_colour(collection):
    for colour in collection.colours:
        pictures = {draw(slug, collection.pattern, colour) for slug in TYPES}
        assert len(pictures) == len(TYPES)
        for picture in pictures:
            assert ElementTree.fromstring(picture).tag.endswith("svg")
            assert COLOURS[colour] in picture


def test_the_catalogue_names_only_what_exists():
    for kind in TYPES.values():
        assert set(kind.goes_with) <= TYPES.keys() - {kind.slug}
        assert set(kind.editions.values()) <= COLOURS.keys()
