"""Touches: all that one person did with one product, summed up. The blend is built from these, not from events."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np

from cfrecommend.engine.behaviour import scramble, strength, worth
from cfrecommend.engine.clock import Clock
from cfrecommend.engine.events import Array, Events, Kind
from cfrecommend.engine.grouping import changes
from cfrecommend.engine.params import Params

NEVER = np.float32(1e9)  # the age of what has not happened
STRANGERS = 0.5  # what strangers add up to, at most, for a product that no customer has touched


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
        key = _people(events) * size + events.item
        order = np.argsort(key)
        key = key[order]
        first = np.flatnonzero(changes(key))
        who, item = np.divmod(key[first], size)
        del key
        kind, age = events.kind[order], clock.age(events.time)[order]
        bought = kind == Kind.PURCHASE
        group = np.repeat(np.arange(len(first), dtype=np.int32), np.diff(first, append=len(order)))

        def extreme(which: np.ufunc, values: Array, start: float, among: Array | slice = slice(None)) -> Array:
            found = np.full(len(first), start, values.dtype)
            which.at(found, group[among], values[among])
            return found

        best = extreme(np.maximum, worth(events, params)[order], 0)
        last = extreme(np.minimum, age, NEVER)
        new = changes(who)
        person = np.cumsum(new, dtype=np.int32) - 1
        columns = (
            person,
            item.astype(np.int32),
            strength(best, np.diff(first, append=len(order)), params),
            np.bincount(group[bought], minlength=len(first)).astype(np.float32),
            last,
            extreme(np.minimum, age, NEVER, bought),
            extreme(np.maximum, age, 0, bought),
            np.bincount(group[kind == Kind.VIEW], minlength=len(first)) > 0,
        )
        by_time = _oldest_first(person, last, scramble(who * size + item))
        return cls(*(column[by_time] for column in columns), np.where(who[new] < 2**31, who[new], 0).astype(np.int32))

    def __getitem__(self, chosen: Array) -> Self:
        return type(self)(*(getattr(self, spec.name)[chosen] for spec in fields(self)[:-1]), self.shopper)

    @cached_property
    def breadth(self) -> Array:
        """For each touch, how many products its person has touched."""
        return np.bincount(self.person).astype(np.float32)[self.person]

    @cached_property
    def trust(self) -> Array:
        """1 for a customer's touch. Anyone can make up any number of strangers, who have bought nothing, so all of
        theirs together count for little more than the customers' touches of the same product."""
        customer = np.zeros(len(self.shopper), bool)
        customer[self.person[self.purchases > 0]] = True
        known = customer[self.person]
        if known.all():
            return np.ones(len(known), np.float32)
        return bounded(self.item, np.ones(len(known), np.float32), known)

    @cached_property
    def by_customer(self) -> Array:
        return self.trust == 1


def bounded(item: Array, weight: Array, known: Array) -> Array:
    """The weights, with those that are not known scaled so that each product's stay under the known ones and a bit."""
    allowance = np.bincount(item, weight * known) + STRANGERS
    scale = allowance / (allowance + np.bincount(item, weight * ~known))
    return np.where(known, weight, weight * scale.astype(np.float32)[item])


def _people(events: Events) -> Array:
    """A shopper's id; or, above all of those, an order's; or else a number that only this event has."""
    who = events.shopper.astype(np.int64)
    guests = np.flatnonzero(who == 0)
    orders = events.order[guests].astype(np.int64)
    ranks = np.argsort(np.lexsort((events.kind[guests], events.item[guests], events.time[guests])))
    who[guests] = np.where(orders > 0, 2**31 + orders, 2**32 + ranks)
    return who


def _oldest_first(person: Array, age: Array, chance: Array) -> Array:
    """The order by person, then by age, and then by chance, so that ids mean nothing within one order."""
    youth = (NEVER.view(np.int32) - age.view(np.int32)).astype(np.int64) >> 4
    order: Array = np.argsort(
        (person.astype(np.int64) << 38) | (youth << 11) | (chance * 2048).astype(np.int64), kind="stable"
    )
    return order
