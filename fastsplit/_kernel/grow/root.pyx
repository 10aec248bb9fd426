"""One search of a whole table: the root of a tree, without the tree."""
cimport cython
from libc.stdint cimport uint8_t, uint32_t

from ..search.feeds.categories cimport list_exceptions
from ..ranking.column cimport Column, rank_at
from ..base.types cimport PAIR, Cut, Node
from ..criteria.node cimport cost_in_scale, describe, impurity_of
from ..base.memory cimport address_of
from .partition cimport partition, partition_by_mask, root_node
from ..search.splitter cimport find_cut, list_cuts
from ..base.state cimport EXCEPTIONS, Listing, State
from ..search.feeds.histogram cimport MOST_CHANNELS

import numpy as np

MOST_BOUNDED_CLASSES = MOST_CHANNELS

cdef enum:
    MANY_ROWS = 4096


@cython.final
@cython.auto_pickle(False)
cdef class RootSearch(State):
    """Use each instance for one call of `best_cut` or `all_cuts`."""

    def best_cut(self, bint even_if_pure=False):
        """Return None, or (feature, lower rank, upper rank, whether any value is missing, whether
        those go left, measures). Measures are None where only `measure` can give them.
        """
        cdef Node node = root_node(self)
        cdef Cut cut
        cdef bint found
        with nogil:
            describe(self, &node)
            found = (even_if_pure or not self.is_pure) and find_cut(self, &node, &cut)
        if not found:
            return None
        cdef double gain = max(cut.gain * self.gain_unit, 0.0)
        if (
            self.n > MANY_ROWS and self.frame.accumulator == PAIR and self.data.weights == NULL
            and gain < 0.99 * self.cost and not self.has_categories
        ):
            # The sweep knows enough, and a subtraction loses little: spare a pass over the rows.
            measures = report(self, cut.left.weight, self.cost - gain, gain)
        elif self.data.columns[cut.feature].coarse:
            measures = None
        else:
            measures = measure_sides(self, partition(self, &node, &cut))
            if self.data.columns[cut.feature].categorical:
                list_exceptions(self, &cut, 0)
        flags = cut.has_missing != 0, cut.missing_left != 0
        return cut.feature, cut.lower, cut.upper, *flags, measures

    def measure(self, const uint8_t[::1] goes_left):
        """(n_left, n_right, impurity, parent impurity, gain) of the cut that has this mask."""
        cdef Node node = root_node(self)
        return measure_sides(self, partition_by_mask(self, &node, &goes_left[0]))

    def exceptions(self):
        """After a categorical cut: the codes that do not go where missing values go."""
        if self.n_exceptions == 0:
            return np.empty(0, np.int64)
        return np.frombuffer(
            (<char*>self.scratch[<int>EXCEPTIONS].data)[:8 * self.n_exceptions], np.int64
        )

    def all_cuts(self):
        """(parent impurity, rows, whether any is missing, arrays in the order of `Listing`).

        The arrays have each valid cut of column 0: first those that send missing values right.
        """
        cdef Node node = root_node(self)
        cdef const Column* column = self.data.columns
        cdef bint has_missing = False
        cdef Py_ssize_t i
        arrays = [
            np.empty(column.n_ranks * (1 + column.has_missing), dtype)
            for dtype in (np.uint32, np.uint32, np.bool_, np.intp, float, float, float, float)
        ]
        self.listing = Listing(
            0, <uint32_t*>address_of(arrays[0]), <uint32_t*>address_of(arrays[1]),
            <uint8_t*>address_of(arrays[2]), <Py_ssize_t*>address_of(arrays[3]),
            <double*>address_of(arrays[4]), <double*>address_of(arrays[5]),
            <double*>address_of(arrays[6]), <double*>address_of(arrays[7]),
        )
        with nogil:
            describe(self, &node)
            list_cuts(self, &node)
        for i in range(self.n if column.has_missing else 0):
            has_missing |= rank_at(column, self.rows[i]) == 0
        return self.impurity, self.n, has_missing, [array[:self.listing.n] for array in arrays]


cdef tuple measure_sides(State s, Py_ssize_t n_left):
    cdef Node side = root_node(s)
    cdef double cost = 0, parent_cost = s.cost, weight = s.weight, scale = s.y_scale
    with nogil:
        side.end = n_left
        describe(s, &side)
        cost += cost_in_scale(s, s.cost, scale)
        side = root_node(s)
        side.start = n_left
        describe(s, &side)
        cost += cost_in_scale(s, s.cost, scale)
    s.cost, s.weight, s.y_scale = parent_cost, weight, scale
    return report(s, n_left, cost, max(parent_cost - cost, 0.0))


cdef tuple report(State s, Py_ssize_t n_left, double cost, double gain):
    return (
        n_left,
        s.n_rows - n_left,
        impurity_of(s, cost, s.weight),
        impurity_of(s, s.cost, s.weight),
        impurity_of(s, gain, s.weight),
    )
