from libc.stdint cimport int8_t, uint32_t

# These two follow the numbers of the tie rules and FEEDS in `_input/options.py`.
cdef enum TieRule:
    LOWEST, HIGHEST, SKLEARN, HASHED

cdef enum FeedKind:
    SORTED, PRESORTED, HISTOGRAM, PREFILTER, BIT_SETS, AUTOMATIC


cdef class Options:
    cdef TieRule tie_rule
    cdef FeedKind feed
    cdef Py_ssize_t min_samples_leaf, min_samples_split, max_depth, max_features, max_leaf_nodes
    cdef double min_weight_leaf, min_impurity_decrease
    cdef bint searches_all_features, places_absent_categories, random_splitter, fused_multiply_add
    cdef bint draws_missing_side_last, draws_for_float32
    cdef bint draws_features  # If so, one sequence of random numbers runs through all nodes.
    cdef uint32_t seed
    cdef bint is_constrained
    cdef const int8_t[::1] monotonic


cdef inline int direction_of(Options options, Py_ssize_t feature) noexcept nogil:
    """The feature's monotonic constraint: -1, 0 or 1."""
    return options.monotonic[feature] if options.is_constrained else 0
