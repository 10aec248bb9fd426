"""The parameters of one tree. They do not change while it grows."""
cimport cython

# Rounding in a sum of fractional weights must not forbid a leaf that has just enough weight.
cdef double WEIGHT_ALLOWANCE = 1e-12


@cython.final
@cython.auto_pickle(False)
cdef class Options:
    """`given` has been checked by the facade, and has the fields that are read here."""

    def __cinit__(self, given, Py_ssize_t n_features, double total_weight, bint whole_weights):
        self.tie_rule, self.feed, self.seed = given.tie_rule, given.feed, given.seed
        self.max_depth, self.max_leaf_nodes = given.max_depth, given.max_leaf_nodes
        self.max_features = given.max_features
        self.searches_all_features = self.max_features >= n_features
        self.draws_features = self.tie_rule == SKLEARN or not self.searches_all_features
        self.min_samples_leaf = given.min_samples_leaf
        self.min_samples_split = max(<Py_ssize_t>given.min_samples_split, 2 * self.min_samples_leaf)
        self.min_weight_leaf = <double>given.min_weight_fraction_leaf * total_weight
        if not whole_weights:
            self.min_weight_leaf *= 1 - WEIGHT_ALLOWANCE
        self.min_impurity_decrease = given.min_impurity_decrease
        self.places_absent_categories = given.places_absent_categories
        self.random_splitter = given.random_splitter
        self.draws_missing_side_last = given.draws_missing_side_last
        self.draws_for_float32 = given.draws_for_float32
        self.fused_multiply_add = given.fused_multiply_add
        self.is_constrained = given.monotonic is not None
        if self.is_constrained:
            self.monotonic = given.monotonic
            if self.monotonic.shape[0] != n_features:
                raise ValueError("monotonic_cst needs one entry for each column")
