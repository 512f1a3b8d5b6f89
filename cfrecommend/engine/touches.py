"""Touches: all that one person did with one product, summed up. The blend is built from these, not from events."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from cfrecommend.engine.behaviour import scramble, strength, worth
from cfrecommend.engine.clock import Clock
from cfrecommend.engine.events import Array, Events, Kind
from cfrecommend.engine.grouping import changes, sort_with_order
from cfrecommend.engine.params import Params

NEVER = np.float32(1e9)  # the age of what has not happened
# All strangers together count for at most this much of a person, and this share of what a product's customers do.
STRANGERS, STRANGERS_SHARE = 0.25, 0.1


@dataclass(frozen=True)
class Touches:
    """Each person's touches are together, oldest first. A person is a shopper, or a guest known only by an order."""

    person: Array  # rising, from 0
    item: Array
    strength: Array
    purchases: Array  # how many times they bought it
    age: Array  # of their last event with it, in days of trading
    bought_age: Array  # of their last purchase of it
    first_bought_age: Array
    viewed: Array
    shopper: Array  # of each person, not of each touch; 0 for a guest

    @classmethod
    def of(cls, events: Events, params: Params, clock: Clock, size: int) -> Self:
        """From events that are all worth something."""
        guests_from = int(events.shopper.max(initial=0)) + 1
        key, order = sort_with_order(_people(events, guests_from) * size + events.item)
        new = changes(key)
        key, group, count = key[new], np.cumsum(new, dtype=np.int32) - 1, np.count_nonzero(new)
        kind, time = events.kind[order], events.time[order]
        bought = np.flatnonzero(kind == Kind.PURCHASE.value)
        purchases = np.bincount(group[bought], minlength=count).astype(np.float32)

        def extreme(which: np.ufunc, values: Array, among: Array | slice = slice(None)) -> Array:
            found = np.full(count, values.min(initial=0) if which is np.maximum else values.max(initial=0))
            which.at(found, group[among], values[among])
            return found

        last, age = extreme(np.maximum, time), clock.age(events.time)[order]
        who = key // size
        arrivals = changes(who)
        columns = (
            np.cumsum(arrivals, dtype=np.int32) - 1,
            (key - who * size).astype(np.int32),
            strength(extreme(np.maximum, worth(events, params)[order]), np.bincount(group), params),
            purchases,
            extreme(np.minimum, age),
            np.where(purchases > 0, extreme(np.minimum, age, bought), NEVER),
            extreme(np.maximum, age, bought),
            np.bincount(group[kind == Kind.VIEW.value], minlength=count) > 0,
        )
        # Chance settles ties, so that ids mean nothing within one order.
        by_time = sort_with_order((last - last.min(initial=0) << 8) + (scramble(key) * 256).astype(np.int64))[1]
        by_time = by_time[sort_with_order(columns[0][by_time].astype(np.int64))[1]]
        shopper = np.where(who[arrivals] < guests_from, who[arrivals], 0).astype(np.int32)
        return cls(*[*(column[by_time] for column in columns), shopper])

    def __getitem__(self, chosen: Array) -> Self:
        at = np.flatnonzero(chosen)
        return replace(self, **{name: getattr(self, name)[at] for name in list(self.__dataclass_fields__)[:-1]})

    @cached_property
    def breadth(self) -> Array:
        """For each touch, how many products its person has touched."""
        return np.bincount(self.person).astype(np.float32)[self.person]

    @cached_property
    def by_customer(self) -> Array:
        """Whether each touch is by someone who has bought something. Anyone can make up any number of the others."""
        customer = np.zeros(len(self.shopper), bool)
        customer[self.person[self.purchases > 0]] = True
        return customer[self.person]

    @cached_property
    def trust(self) -> Array:
        """1 for a customer's touch. Strangers' touches of a product earn a little more with each day that has some."""
        strangers = np.flatnonzero(~self.by_customer)
        visits = np.sort((self.item[strangers].astype(np.int64) << 32) + self.age[strangers].astype(np.int64))
        days = np.bincount(visits[changes(visits)] >> 32, minlength=self.item.max(initial=0) + 1)
        return bounded(self.item, np.ones(len(self.item), np.float32), self.by_customer, np.maximum(days, 1))


def bounded(item: Array, weight: Array, by_customer: Array, days: Array | int = 1) -> Array:
    """The weights, with strangers' scaled so that each product's stay under an allowance, however many there are."""
    if by_customer.all():
        return weight
    allowance = STRANGERS_SHARE * np.bincount(item, weight * by_customer) + STRANGERS * days
    scale = allowance / (allowance + np.bincount(item, weight * ~by_customer))
    return np.where(by_customer, weight, weight * scale.astype(np.float32)[item])


def _people(events: Events, guests_from: int) -> Array:
    """A shopper's id; or, above all of those, a number for the order; or else one that only this event has."""
    who = events.shopper.astype(np.int64)
    guests = np.flatnonzero(who == 0)
    orders = events.order[guests].astype(np.int64)
    alone = guests[orders == 0]
    who[guests] = guests_from + len(alone) + orders
    alone = alone[np.lexsort((events.kind[alone], events.item[alone], events.time[alone]))]
    who[alone] = guests_from + np.arange(len(alone))
    return who
