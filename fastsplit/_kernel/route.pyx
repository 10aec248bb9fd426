"""Send rows down finished trees.

Trees are read where they lie, ours or scikit-learn's, so that edits to them are followed. That
is also why every step is checked: a damaged tree raises, and cannot crash or loop.
"""
cimport cython
from libc.math cimport isnan
from libc.stdint cimport int32_t, int64_t
from libc.stdlib cimport free

from .memory cimport Buffer, address_of, reserve

import numpy as np

ctypedef fused value_t:
    float
    double

cdef enum:
    BLOCK = 1 << 14  # rows per tree, which stays in cache that long

# How every node record starts.
cdef struct Fork:
    Py_ssize_t children[2]
    Py_ssize_t feature
    double threshold

cdef struct Map:
    const char* nodes
    Py_ssize_t n_nodes
    Py_ssize_t stride
    Py_ssize_t missing_offset
    const double* values
    const int64_t* exceptions  # node << 32 | category, ascending
    const int64_t* exception_starts  # by node; NULL without categorical columns


@cython.final
@cython.auto_pickle(False)
cdef class Router:
    """`trees` holds (node records, node values, exceptions) for each tree.

    `n_categories` is by column: a code outside 0..n counts as missing, and -1 means numeric.
    """

    cdef list arrays
    cdef Buffer maps
    cdef const int64_t[::1] n_categories
    cdef readonly Py_ssize_t n_trees, width

    def __cinit__(self, list trees, n_categories=None):
        cdef Map* map_ = <Map*>reserve(&self.maps, len(trees) * sizeof(Map))
        self.arrays = trees[:]
        self.n_categories = n_categories
        self.n_trees = len(trees)
        self.width = trees[0][1][0].size
        for nodes, values, exceptions in trees:
            if len(nodes) == 0 or values.size != len(nodes) * self.width or values.dtype != float:
                raise ValueError("the trees' values differ in shape")
            map_[0] = Map(
                <const char*>address_of(nodes), len(nodes), nodes.itemsize,
                nodes.dtype.fields["missing_go_to_left"][1],
                <const double*>address_of(values), NULL, NULL,
            )
            if n_categories is not None:
                starts = np.searchsorted(exceptions, np.arange(len(nodes) + 1, dtype=np.int64) << 32)
                self.arrays.append(starts := starts.astype(np.int64))
                map_.exceptions = <const int64_t*>address_of(exceptions)
                map_.exception_starts = <const int64_t*>address_of(starts)
            map_ += 1

    def __dealloc__(self):
        free(self.maps.data)

    def apply(self, const value_t[:, :] X, Py_ssize_t[:, :] out):
        """Write the leaf of each row in each tree."""
        if out.shape[0] != X.shape[0] or out.shape[1] != self.n_trees:
            raise ValueError("out has the wrong shape")
        visit[value_t](self, X, out, None, 0)

    def add_values(self, const value_t[:, :] X, double[:, ::1] out, double scale=1):
        """Add `scale` times each row's leaf values, tree by tree.

        Where `out` is wider than a value, trees take turns at its columns, as in boosting.
        """
        if out.shape[0] != X.shape[0] or out.shape[1] % self.width or out.shape[1] == 0:
            raise ValueError("out has the wrong shape")
        visit[value_t](self, X, None, out, scale)


cdef int visit(
    Router router, const value_t[:, :] X, Py_ssize_t[:, :] leaves, double[:, ::1] sums, double scale
) except -1:
    cdef int32_t found[BLOCK]
    cdef const Map* maps = <const Map*>router.maps.data
    cdef const double* value
    cdef Py_ssize_t start, first, n, n_together, i, t, k, column, width = router.width
    cdef bint adds = sums is not None, intact = True
    cdef const int64_t* n_categories = NULL
    if router.n_categories is not None:
        if router.n_categories.shape[0] != X.shape[1]:
            raise ValueError("X has the wrong number of columns")
        n_categories = &router.n_categories[0]
    with nogil:
        start = 0
        while start < X.shape[0] and intact:
            n = min(BLOCK, X.shape[0] - start)
            first = 0
            while first < router.n_trees:
                # Few rows fill the lanes with several trees.
                n_together = min(router.n_trees - first, max(1, 256 // n))
                if not walk(X, start, n, maps + first, n_together, n_categories, found):
                    intact = False
                    break
                for t in range(n_together):
                    if not adds:
                        for i in range(n):
                            leaves[start + i, first + t] = found[t * n + i]
                        continue
                    column = (first + t) * width % sums.shape[1]
                    for i in range(n):
                        value = maps[first + t].values + found[t * n + i] * width
                        for k in range(width):
                            sums[start + i, column + k] += scale * value[k]
                first += n_together
            start += n
    if not intact:
        raise ValueError("the tree is damaged: a node has an invalid child or feature")
    return 0


cdef inline bint walk(
    const value_t[:, :] X, Py_ssize_t start, Py_ssize_t n, const Map* maps, Py_ssize_t n_maps,
    const int64_t* n_categories, int32_t* found,
) noexcept nogil:
    """Find the leaves of `n` rows in `n_maps` trees, stepping many walks in turn."""
    cdef int32_t active[256]
    cdef const Map* map_of[256]
    cdef const char* row_of[256]
    cdef Py_ssize_t first = 0, size, n_active, i, j, lane, node, child, total = n * n_maps
    cdef size_t n_columns = X.shape[1]
    cdef Py_ssize_t stride = X.strides[1]
    cdef const Map* map_ = maps
    cdef const Fork* fork
    cdef double value
    cdef bint goes_right
    while first < total:
        size = min(256, total - first)
        n_active = 0
        for lane in range(size):
            map_of[lane] = map_ = maps + (0 if n_maps == 1 else lane // n)
            row_of[lane] = <const char*>&X[start + (first + lane if n_maps == 1 else lane % n), 0]
            found[first + lane] = 0
            active[lane] = lane
        n_active = size
        while n_active:
            j = 0
            for i in range(n_active):
                lane = active[i]
                map_, node = map_of[lane], found[first + lane]
                fork = <const Fork*>(map_.nodes + node * map_.stride)
                if fork.children[0] == -1:
                    continue
                if <size_t>fork.feature >= n_columns:
                    return False
                value = (<const value_t*>(row_of[lane] + fork.feature * stride))[0]
                goes_right = not value <= fork.threshold
                if isnan(value) or n_categories != NULL and n_categories[fork.feature] >= 0:
                    goes_right = (<const char*>fork)[map_.missing_offset] == 0
                    if not isnan(value):
                        goes_right ^= is_exception(map_, node, value, n_categories[fork.feature])
                child = fork.children[goes_right]
                if child <= node or child >= map_.n_nodes:
                    return False
                found[first + lane] = child
                active[j] = lane
                j += 1
            n_active = j
        first += size
    return True


cdef inline bint is_exception(
    const Map* map_, int64_t node, double code, int64_t n_categories
) noexcept nogil:
    cdef int64_t low = map_.exception_starts[node], high = map_.exception_starts[node + 1], middle
    cdef int64_t wanted
    if not 0 <= code < n_categories or low == high:
        return False
    wanted = node << 32 | <int64_t>code
    while high - low > 1:
        middle = (low + high) // 2
        if map_.exceptions[middle] <= wanted:
            low = middle
        else:
            high = middle
    return map_.exceptions[low] == wanted
