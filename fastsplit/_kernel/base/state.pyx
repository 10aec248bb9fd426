"""One thread's view of a problem: its data, its rules and the scratch memory of the search."""
cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from .types cimport ENTROPY, GINI, POISSON
from .memory cimport reserve

import numpy as np

cdef object empty = np.empty, key_dtype = np.dtype(np.uint64)


@cython.auto_pickle(False)
cdef class State:
    """`targets` and `rules` are the facade's named tuples, already checked.

    A state made with `sibling` shares its rows, to work on other nodes in another thread.
    """

    def __cinit__(
        self, Table table not None, targets, rules, team=None, refine=None, State sibling=None
    ):
        self.table = table
        self.data.columns = table.columns
        self.data.n_rows = table.n_rows
        self.n_features = table.n_columns
        self.refine = refine
        self.team = team
        self.n_threads = 1 if team is None else team.n_threads
        take_targets(self, targets)
        if sibling is None:
            list_rows(self)
        else:
            self._rows_owner = sibling
            self.rows = sibling.rows
            self.n_rows = sibling.n_rows
            self.total_weight = sibling.total_weight
        take_rules(self, rules)
        set_up_features(self)
        self.keys = empty(min(2 * self.n_rows + 2, 4096), key_dtype)

    def __dealloc__(self):
        cdef int i
        for i in range(<int>N_SCRATCH):
            free(self.scratch[i].data)
        for i in range(<int>MOST_TOTALS):
            free(self.totals[i].data)
        for i in range(<int>MOST_COPIES):
            free(self.copies[i].data)

    cdef int check_interrupt(self) except -1 nogil:
        with gil:
            PyErr_CheckSignals()
            if self.team is not None and self.team.stop.is_set():
                raise KeyboardInterrupt
        return 0

    cdef int grow_keys(self, Py_ssize_t size) except -1 nogil:
        with gil:
            replace_keys(self, size + (size - self.lists_end) // 4)
        return 0


cdef int replace_keys(State s, Py_ssize_t size) except -1:
    cdef uint64_t[::1] keys = empty(size, key_dtype)
    memcpy(&keys[0], &s.keys[0], min(s.lists_end, s.keys.shape[0]) * sizeof(uint64_t))
    s.keys = keys
    return 0


cdef int take_targets(State s, targets) except -1:
    cdef Py_ssize_t k, size
    s.criterion, s.labels, s.whole_weights = targets.criterion, targets.labels, targets.whole_weights
    values, weights = targets.values, targets.weights
    s.classifies = s.criterion == GINI or s.criterion == ENTROPY
    s.logarithmic = s.criterion == ENTROPY or s.criterion == POISSON
    if weights is not None:
        s._weights = weights
        s.data.weights = &s._weights[0]
    if not s.classifies:
        s._targets = values
        s.data.targets = &s._targets[0, 0]
    s.n_outputs = s.labels.n_columns if s.classifies else s._targets.shape[1]
    if (
        (s.labels.n_rows if s.classifies else s._targets.shape[0]) != s.table.n_rows
        or weights is not None and s._weights.shape[0] != s.table.n_rows
    ):
        raise ValueError("the table, targets and weights differ in length")
    size = (s.n_outputs + 1) * (sizeof(Output) + 8 + 4)
    s.outputs = <Output*>reserve(&s.scratch[<int>PER_OUTPUT], size)
    s.data.labels = <const uint32_t**>(s.outputs + s.n_outputs)
    s.output_starts = <int32_t*>(s.data.labels + s.n_outputs)
    s.row_bytes = 8 * (weights is not None) + 8 * s.n_outputs * (not s.classifies)
    if s.labels is not None:
        s.row_bytes += 4 * s.n_outputs
        for k in range(s.n_outputs):
            s.data.labels[k] = <const uint32_t*>s.labels.columns[k].ranks
    s.n_labels = 1
    if s.classifies:
        for k in range(s.n_outputs):
            s.n_labels = max(s.n_labels, s.labels.columns[k].n_ranks)
    size = s.class_capacity = s.n_outputs * s.n_labels
    if size >= 1 << 30:
        raise ValueError("y has too many classes: outputs times classes must be under 2**30")
    s.classes = <uint64_t*>reserve(&s.scratch[<int>PER_CLASS], size * (6 * 8 + 4))
    s.class_weights = <double*>(s.classes + size)
    s.class_scratch = s.class_weights + size
    s.index_of_class = <int32_t*>(s.class_scratch + 4 * size)
    memset(s.index_of_class, -1, size * 4)
    return 0


cdef int list_rows(State s) except -1:
    """Rows without weight take no part."""
    cdef Py_ssize_t row, n = 0, n_all = s.table.n_rows
    cdef uint32_t* rows = <uint32_t*>reserve(&s.scratch[<int>ROWS], 4 * n_all)
    cdef const double* weights = s.data.weights
    cdef double total = 0
    if weights == NULL:
        for row in range(n_all):
            rows[row] = row
        total = n = n_all
    else:
        for row in range(n_all):
            rows[n] = row
            n += weights[row] > 0
            total += weights[row]
    if n == 0:
        raise ValueError("sample_weight is zero for every row")
    s.rows, s.n_rows, s.total_weight = rows, n, total
    return 0


cdef int take_rules(State s, rules) except -1:
    cdef double min_weight_fraction
    s.tie_rule, s.strategy, s.min_leaf = rules.tie_rule, rules.feed, rules.min_samples_leaf
    s.max_depth, s.max_features, s.random_state = rules.max_depth, rules.max_features, rules.seed
    min_weight_fraction, monotonic = rules.min_weight_fraction_leaf, rules.monotonic
    s.min_leaf_weight = min_weight_fraction * s.total_weight
    if not s.whole_weights:
        s.min_leaf_weight *= 1 - 1e-12  # rounding must not forbid a leaf of just enough weight
    s.constrained = monotonic is not None
    if s.constrained:
        s.monotonic = monotonic
        if s.monotonic.shape[0] != s.n_features:
            raise ValueError("monotonic_cst needs one entry for each column")
    return 0


cdef int set_up_features(State s) except -1:
    cdef Py_ssize_t j, n = s.n_features, n_sparse = 0
    cdef Py_ssize_t size = sizeof(Cut) + sizeof(Window) + 3 * 4 + 2
    s.cuts = <Cut*>reserve(&s.scratch[<int>PER_FEATURE], n * size)
    s.windows = <Window*>(s.cuts + n)
    s.candidates = <int32_t*>(s.windows + n)
    s.feature_order = s.candidates + n
    s.constant_features = s.feature_order + n
    s.is_constant = <uint8_t*>(s.constant_features + n)
    s.needs_refining = s.is_constant + n
    for j in range(n):
        s.feature_order[j] = j
        s.is_constant[j] = False
        s.row_bytes += s.data.columns[j].width
        n_sparse += s.data.columns[j].mostly_lowest
        if s.data.columns[j].categorical:
            s.most_categories = max(s.most_categories, s.data.columns[j].n_ranks)
        else:
            s.most_ranks = max(s.most_ranks, s.data.columns[j].n_ranks)
    s.mostly_lowest = 2 * n_sparse > n
    s.has_categories = s.most_categories > 0
    return 0
