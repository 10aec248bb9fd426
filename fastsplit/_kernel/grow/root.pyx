"""One search of a whole table: the root of a tree, without the tree."""
cimport cython
from libc.stdint cimport uint8_t, uint32_t

from ..base.blocks cimport allocate, give_away
from ..base.memory cimport address_of
from ..criteria.dataset cimport Dataset
from ..criteria.describe cimport describe
from ..criteria.encoding cimport SUMS
from ..criteria.stats cimport NodeStats, cost_in_scale, impurity_of
from ..ranking.coarse cimport mark_left_rows
from ..ranking.feature cimport Feature, rank_at
from ..search.feeds.categories cimport list_exceptions
from ..search.feeds.histogram cimport MOST_CHANNELS
from ..search.node cimport Node, Split, make_root
from ..search.selection cimport Listing
from ..search.splitter cimport Splitter, find_split, list_splits
from .partition cimport Partitioner, divide, partition, set_up_partitioner

import numpy as np

MOST_BOUNDED_CLASSES = MOST_CHANNELS

cdef enum:
    MANY_ROWS = 4096


@cython.final
@cython.auto_pickle(False)
cdef class RootSearch:
    """Use each instance for one call of `best_split` or `all_splits`."""

    cdef Dataset data
    cdef readonly Splitter splitter
    cdef Node root

    def __cinit__(self, table, targets, options, team):
        self.data = Dataset.__new__(Dataset, table, targets, options, team)
        self.splitter = Splitter.__new__(Splitter, self.data, False)
        self.root = make_root(0, self.data.n_samples)
        with nogil:
            describe(self.splitter.stats, self.data.samples, self.root.end, &self.root.inherited)

    def best_split(self, bint even_if_pure=False):
        """Return None, or (feature, lower rank, upper rank, whether missing values go left, and
        (n_left, n_right, impurity, parent impurity, gain)).
        """
        cdef NodeStats stats = self.splitter.stats
        cdef Split split
        cdef bint found = even_if_pure or not stats.is_pure
        with nogil:
            found = found and find_split(self.splitter, &self.root, &split)
        if not found:
            return None
        cdef Py_ssize_t n_left = split.left.weight, n = stats.n_rows
        cdef double gain = max(split.gain * self.splitter.criterion.gain_unit, 0.0)
        cdef double cost = stats.cost - gain
        # With many unweighted rows the sweep knows enough, unless that subtraction cancels.
        if not (
            n > MANY_ROWS and self.splitter.criterion.encoding.accumulator == SUMS
            and self.data.weights == NULL and gain < 0.99 * stats.cost
            and not self.data.most_categories
        ):
            with nogil:
                n_left = partition_root(self, &split)
                cost = cost_of_sides(stats, self.root, n_left)
            gain = max(stats.cost - cost, 0.0)
        missing_left = split.missing_left != 0 if split.has_missing else 2 * n_left > n
        return split.feature, split.lower, split.upper, missing_left, (
            n_left,
            n - n_left,
            impurity_of(stats, cost, stats.weight),
            impurity_of(stats, stats.cost, stats.weight),
            impurity_of(stats, gain, stats.weight),
        )

    def exceptions(self):
        """After a categorical split: the codes that do not go where missing values go."""
        cdef Py_ssize_t n = self.splitter.categories.n_exceptions
        self.splitter.categories.n_exceptions = 0
        return give_away(&self.splitter.categories.exceptions, n, np.int64)

    def all_splits(self):
        """(parent impurity, rows, whether any is missing, arrays in the order of `Listing`).

        The arrays have each valid split of feature 0, first those that send missing values right.
        """
        cdef const Feature* feature = self.data.features
        cdef bint has_missing = False
        cdef Py_ssize_t i
        arrays = [
            np.empty(feature.n_ranks * (1 + feature.has_missing), dtype)
            for dtype in (np.uint32, np.uint32, np.bool_, np.intp, float, float, float, float)
        ]
        self.splitter.selection.listing = Listing(
            0, <uint32_t*>address_of(arrays[0]), <uint32_t*>address_of(arrays[1]),
            <uint8_t*>address_of(arrays[2]), <Py_ssize_t*>address_of(arrays[3]),
            <double*>address_of(arrays[4]), <double*>address_of(arrays[5]),
            <double*>address_of(arrays[6]), <double*>address_of(arrays[7]),
        )
        with nogil:
            list_splits(self.splitter, &self.root)
        for i in range(self.root.end if feature.has_missing else 0):
            has_missing |= rank_at(feature, self.data.samples[i]) == 0
        arrays = [array[:self.splitter.selection.listing.n] for array in arrays]
        return self.splitter.stats.impurity, self.root.end, has_missing, arrays


cdef Py_ssize_t partition_root(RootSearch search, Split* split) except -1 nogil:
    cdef const Feature* feature = search.data.features + split.feature
    cdef Partitioner work
    cdef Py_ssize_t n_left
    set_up_partitioner(&work, search.data)
    if not feature.coarse:
        n_left = partition(work, search.splitter, &search.root, split)
        if feature.categorical:
            list_exceptions(search.splitter.categories, split, 0)
        return n_left
    # The mask serves as the ranks of a feature in which 0 means missing and goes right.
    cdef uint8_t* goes_left = <uint8_t*>allocate(search.data.arena, search.data.n_rows, 1)
    cdef Split by_mask
    by_mask.lower, by_mask.has_missing, by_mask.missing_left = 1, True, False
    mark_left_rows(feature, split.lower, split.missing_left, search.data.n_rows, goes_left)
    work.destinations = NULL
    return divide(work, goes_left, NULL, &by_mask, search.data.samples, search.root.end)


cdef double cost_of_sides(NodeStats stats, Node root, Py_ssize_t n_left) except -1 nogil:
    """Describe both sides, and then put back what `impurity_of` reads of the root."""
    cdef double cost, root_cost = stats.cost, weight = stats.weight, y_scale = stats.y_scale
    describe(stats, stats.data.samples, n_left, &root.inherited)
    cost = cost_in_scale(stats, stats.cost, y_scale)
    describe(stats, stats.data.samples + n_left, root.end - n_left, &root.inherited)
    cost += cost_in_scale(stats, stats.cost, y_scale)
    stats.cost, stats.weight, stats.y_scale = root_cost, weight, y_scale
    return cost
