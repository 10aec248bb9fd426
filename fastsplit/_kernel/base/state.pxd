from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint32_t, uint64_t

from ..ranking.column cimport Column
from .types cimport Criterion, Cut, Frame, Item, Strategy, TieRule, Window
from .memory cimport Buffer
from ..ranking.table cimport Table

cdef enum Scratch:
    ROWS, SPARE_ROWS, PER_FEATURE, PER_CLASS, PER_OUTPUT, ENTROPY_TABLE,
    ITEMS, WEIGHTS, TARGETS, MEDIAN_ORDER, MEDIAN_TOTALS, RIGHT_SIDES,
    FEED_ITEMS, FEED_ROWS, ALIVE, LANES, CATEGORIES, PRESENT, EXCEPTIONS, DESTINATIONS,
    TALLIES, PENDING, DEFERRED, RECORDS, VALUES,
    N_SCRATCH

cdef enum Mode:
    FIND  # keep each column's best cut, and raise the floor
    SETTLE  # choose among the cuts above a fixed floor
    LIST  # write down every valid cut

cdef enum:
    MOST_TOTALS = 64
    MOST_COPIES = 8

# What `rows` index: the whole problem, or a compact copy of one subtree's part of it.
cdef struct Data:
    Py_ssize_t n_rows
    const Column* columns
    const uint32_t** labels  # by output: classes, or the ranks of targets for medians
    const double* targets  # rows by outputs
    const double* weights  # NULL for none

# What is known of one regression output in the node, in units scaled by `y_scale`.
cdef struct Output:
    double lowest  # these two and `value` are not scaled
    double highest
    double value
    double residue  # the mean less `value`, which is rounded: not small if targets are neighbours
    double origin  # the target that counts as zero for MEANS and MEDIANS
    double squared_error

# A cut's exact standing, kept to compare later cuts with.
cdef struct Verdict:
    double merit
    uint64_t whole
    uint64_t numerator
    uint64_t denominator

# Where `LIST` writes: one array each, with room for every cut.
cdef struct Listing:
    Py_ssize_t n
    uint32_t* lower
    uint32_t* upper
    uint8_t* missing_left
    Py_ssize_t* n_left
    double* impurity_left
    double* impurity_right
    double* impurity
    double* gain


cdef class State:
    # The problem
    cdef Table table, labels
    cdef Data data
    cdef const double[:, ::1] _targets
    cdef const double[::1] _weights
    cdef const int8_t[::1] monotonic
    cdef bint whole_weights, constrained, has_categories
    cdef bint mostly_lowest  # most columns are
    cdef Py_ssize_t n_rows, n_features, n_outputs, n_labels, most_ranks, most_categories, row_bytes
    cdef Criterion criterion
    cdef bint classifies, logarithmic
    cdef uint32_t* rows
    cdef double total_weight

    # The rules
    cdef TieRule tie_rule
    cdef Strategy strategy
    cdef Py_ssize_t min_leaf, max_features, max_depth
    cdef double min_leaf_weight
    cdef bint depth_first, may_presort, places_absent
    cdef uint32_t random_state
    cdef object refine, team
    cdef Py_ssize_t n_threads, work

    # The node being searched
    cdef const uint32_t* node_rows
    cdef Py_ssize_t n
    cdef double weight, cost, impurity, y_scale, inverse_weights
    cdef bint is_pure
    cdef double lowest_value, highest_value
    cdef Output* outputs
    cdef Py_ssize_t n_classes  # present in the node, over all outputs
    cdef uint64_t* classes  # output * n_labels + label, ascending
    cdef int32_t* index_of_class
    cdef int32_t* output_starts  # each output's first index into `classes`
    cdef double* class_weights
    cdef double* class_scratch  # four arrays as long as `classes`
    cdef Py_ssize_t class_capacity
    cdef Frame frame
    cdef Item total  # PAIR
    cdef double mean, reach_up, reach_down  # PAIR: target per unit of weight, in item units
    cdef double gain_unit  # from the sweep's gains to cost
    cdef double mean_origin  # PAIR: what centring took off `mean`
    cdef double base_gain, class_terms
    cdef const double* entropy_table
    cdef Py_ssize_t entropy_table_size

    # The search
    cdef Mode mode
    cdef bint judged
    cdef double best_gain, floor, slack, ceiling
    cdef double pair_floor, pair_factor, pair_noise  # see `pair_may_reach`
    cdef Cut* cut  # where the sweep writes
    cdef Cut* cuts  # by candidate
    cdef Window* windows  # by candidate
    cdef bint screened
    cdef Verdict verdict
    cdef Listing listing
    cdef int32_t* candidates
    cdef Py_ssize_t n_candidates, n_refined, n_present, n_exceptions
    cdef uint8_t* needs_refining  # by candidate
    cdef int32_t* feature_order
    cdef int32_t* constant_features
    cdef uint8_t* is_constant
    cdef Py_ssize_t n_constant

    # Memory
    cdef uint64_t[::1] keys  # presorted lists, then scratch
    cdef Py_ssize_t list_rows, list_origin, lists_end
    cdef Buffer scratch[<int>N_SCRATCH]
    cdef Buffer totals[<int>MOST_TOTALS]
    cdef uint8_t totals_in_use[<int>MOST_TOTALS]
    cdef Buffer copies[<int>MOST_COPIES]
    cdef int n_copies
    cdef object _rows_owner

    cdef int check_interrupt(self) except -1 nogil
    cdef int grow_keys(self, Py_ssize_t size) except -1 nogil


cdef inline int count_work(State s, Py_ssize_t n) except -1 nogil:
    """Look for Ctrl-C every few dozen milliseconds."""
    s.work += n
    if s.work > 1 << 23:
        s.work = 0
        s.check_interrupt()
    return 0


cdef inline uint64_t* reserve_keys(State s, Py_ssize_t n) except NULL nogil:
    """Room for `n` keys from index `s.lists_end` on."""
    if s.lists_end + n >= s.keys.shape[0]:
        s.grow_keys(s.lists_end + n + 1)
    return &s.keys[s.lists_end]


cdef inline const uint32_t* labels_of(State s, Py_ssize_t output) noexcept nogil:
    return s.data.labels[output]


cdef inline double weight_of(State s, Py_ssize_t row) noexcept nogil:
    return 1.0 if s.data.weights == NULL else s.data.weights[row]


cdef inline double centred(double target, double centre, double scale) noexcept nogil:
    """(target - centre) * scale, in an order that cannot overflow."""
    cdef double shrink = min(scale, 1.0)
    return (target * shrink - centre * shrink) * max(scale, 1.0)


cdef inline double uncentred(double deviation, double centre, double scale) noexcept nogil:
    if scale == 1:
        return centre + deviation
    return (centre * scale + deviation) / scale if scale < 1 else centre + deviation / scale


cdef inline int64_t at_least_one(double value) noexcept nogil:
    return max(<int64_t>value, 1)
