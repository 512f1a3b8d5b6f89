"""What shoppers who share a trait buy, for a shopper with a profile and no history."""

import numpy as np
from scipy.sparse import csr_array

from cfrecommend.engine.clock import decay
from cfrecommend.engine.events import Array, Profiles
from cfrecommend.engine.kernels.similarity import strongest
from cfrecommend.engine.modelling.touches import Touches
from cfrecommend.engine.params import Params

MOST_TRAITS, PER_TRAIT = 2000, 30


def favourites(
    touches: Touches, profiles: Profiles, half_lives: Array, params: Params, listed: Array
) -> tuple[Array, Array, Array]:
    """The commonest traits, with each one's top products and their shares. No product is there for one buyer's sake."""
    known = np.isin(profiles.shopper, touches.shopper) & (params.profile_weight > 0)
    traits, trait, holders = np.unique(profiles.trait[known], return_inverse=True, return_counts=True)
    if not len(traits):
        return traits, np.zeros((0, 1), np.int32), np.zeros((0, 1), np.float32)
    people = len(touches.shopper)
    person = np.searchsorted(touches.shopper[touches.shopper > 0], profiles.shopper[known])
    holds = csr_array((np.ones(len(trait), np.float32), (trait, person)), shape=(len(traits), people))
    sold = touches[touches.purchases > 0]
    weights = decay(sold.bought_age, half_lives[3])
    bought = csr_array((weights, (sold.person, sold.item)), shape=(people, len(listed)))
    common = np.sort(np.argsort(-holders, kind="stable")[:MOST_TRAITS])
    per_trait = 1 / (holds @ bought.sum(axis=1) + 1)
    found = strongest(
        holds,
        bought,
        PER_TRAIT,
        rows=common,
        row_scale=per_trait,
        column_scale=listed,
        min_overlap=min(2, params.min_buyers),
        skip_self=False,
    )
    return traits[common], found.ids, found.scores
