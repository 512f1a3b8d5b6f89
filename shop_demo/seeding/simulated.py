"""Fills the shop with the simulated catalogue and history."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from random import Random
from typing import Any

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.utils import timezone

import cfrecommend
from shop_demo.catalogue import TYPES
from shop_demo.models import Favourite, Line, Order, Product, Profile, Review
from shop_demo.seeding import results
from shop_demo.seeding.products import make_products
from shop_demo.seeding.shoppers import Shopper, make_shoppers
from shop_demo.seeding.visits import Simulation, Visit

REMARKS = {
    5: ["Even better than in the picture.", "Just right. I have ordered another as a present.", "A daily pleasure."],
    4: ["Very good, and it came quickly.", "Lovely, if a little dear.", "Does what it says, and does it well."],
    3: ["Fine, but smaller than I expected."],
    2: ["Not for me."],
}


def fill() -> None:
    random, now = Random(1), timezone.now()
    products = Product.objects.bulk_create(make_products(random))
    shoppers = make_shoppers(random)
    users = _sign_up(shoppers)
    simulation = Simulation(products, now, random)
    history = History(products, random)
    visits = [(users[shopper.username], visit) for shopper in shoppers for visit in simulation.visits(shopper)]
    events = [event for user, visit in visits for event in history.record(user, visit)]
    history.save()
    cfrecommend.import_events(events)
    cfrecommend.backfill()  # the purchases, from the shop's own orders
    results.fill(visits, history.credits, now)


def _sign_up(shoppers: list[Shopper]) -> dict[str, User]:
    locked = make_password(None)
    User.objects.bulk_create(User(username=each.username, first_name=each.name, password=locked) for each in shoppers)
    users = {user.username: user for user in User.objects.all()}
    Profile.objects.bulk_create(
        Profile(user=users[each.username], home=each.home, story=each.story) for each in shoppers
    )
    return users


class History:
    """Turns visits into the shop's own rows, and into browsing events in cfrecommend's import format."""

    def __init__(self, products: list[Product], random: Random) -> None:
        self.random = random
        self.variants: dict[str | None, list[Product]] = defaultdict(list)
        for product in products:
            self.variants[product.parent_id].append(product)
        self.orders: list[Order] = []
        self.lines: list[Line] = []
        self.favourites: dict[tuple[User, Product], Favourite] = {}
        self.reviews: dict[tuple[User, Product], Review] = {}
        self.credits: dict[str, list[str]] = defaultdict(list)  # the orders that followed a click on each widget

    def record(self, user: User, visit: Visit) -> Iterator[dict[str, Any]]:
        steps = [*self._browsing(user, visit), *self._reviews(user, visit)]
        for number, step in enumerate(steps):
            yield {"shopper": user.pk, "time": visit.time + timedelta(minutes=number - len(steps)), **step}
        if visit.bought:
            self._order(user, visit)

    def _browsing(self, user: User, visit: Visit) -> Iterator[dict[str, Any]]:
        for product in visit.viewed:
            yield {"kind": "view", "item": product.pk}
            if self.random.random() < 0.06 and (user, product) not in self.favourites:
                self.favourites[user, product] = Favourite(user=user, product=product)
                yield {"kind": "favourite", "item": product.pk}
            if self.random.random() < 0.01:
                yield {"kind": "share", "item": product.pk}
        for product in visit.bought:
            yield {"kind": "cart", "item": product.pk}

    def _reviews(self, user: User, visit: Visit) -> Iterator[dict[str, Any]]:
        for product in visit.bought:
            if self.random.random() < 0.12 and (user, product) not in self.reviews:
                rating = self.random.choices(list(REMARKS), [12, 6, 2, 1])[0]
                text = self.random.choice(REMARKS[rating])
                self.reviews[user, product] = Review(
                    user=user, product=product, rating=rating, text=text, written=visit.time
                )
                yield {"kind": "review", "item": product.pk, "rating": rating}

    def _order(self, user: User, visit: Visit) -> None:
        order = Order(
            number=f"HH-{10001 + len(self.orders)}",
            user=user,
            shopper=str(user.pk),
            name=user.first_name,
            address="1 Simulated Street",
            placed=visit.time,
        )
        self.orders.append(order)
        if visit.clicked:
            self.credits[visit.clicked[-1]].append(order.pk)
        for product in visit.bought:
            sold = self.random.choice(self.variants[product.pk] or [product])
            quantity = self.random.choice([1, 1, 2]) if TYPES[product.drawing].price < 20 else 1
            self.lines.append(Line(order=order, product=sold, quantity=quantity, price=sold.price))

    def save(self) -> None:
        Order.objects.bulk_create(self.orders)
        Line.objects.bulk_create(self.lines)
        Favourite.objects.bulk_create(self.favourites.values())
        Review.objects.bulk_create(self.reviews.values())
