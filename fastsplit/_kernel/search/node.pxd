from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint8_t, uint32_t
from libc.string cimport memset

from ..base.random cimport scramble
from ..criteria.encoding cimport Encoding, Item
from ..criteria.stats cimport Inherited

# A node that is yet to be searched: where it is, and what it inherits from its parent.
cdef struct Node:
    Py_ssize_t start  # Its rows are samples[start:end].
    Py_ssize_t end
    Py_ssize_t depth
    Py_ssize_t parent
    bint is_left
    uint32_t path_hash  # A hash of the turns that lead to it from the root.
    Inherited inherited
    int32_t n_constant  # The number of features that its ancestors found constant.

    bint is_presorted
    bint lists_omit_lowest  # Its presorted lists leave out rank 0 where most rows have it.

    Item* histograms  # NULL until they are known. Only then is `encoding` meaningful.
    Encoding encoding
    int32_t bin_bits
    bint has_sparse_bins  # Its histograms include those of the sparse features.
    bint is_hard_to_bound  # Most of its parent's rows lay in bins that had to be swept.

cdef struct Split:
    double gain
    int32_t feature
    uint32_t lower  # The ranks on either side. They are equal for missing-against-the-rest.
    uint32_t upper
    uint8_t has_missing
    uint8_t missing_left
    uint8_t is_contested  # Another split of the same feature may tie with it.
    Item left  # The left side's weight, and for SUMS its amount.
    double left_terms  # These two are for COUNTS.
    double right_terms
    double middle  # Halfway between the sides' values, under a monotonic constraint.


cdef inline bint sends_missing_left(
    const Split* split, Py_ssize_t n_left, Py_ssize_t n_rows
) noexcept nogil:
    """If the node has no missing values, those that come later go to the larger side."""
    return split.missing_left if split.has_missing else 2 * n_left > n_rows


cdef inline uint32_t child_hash(uint32_t path_hash, bint is_left) noexcept nogil:
    return scramble(path_hash + 2 - is_left)


cdef inline Node make_root(Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    cdef Node node
    memset(&node, 0, sizeof(Node))
    node.start, node.end, node.parent = start, end, -1
    node.inherited.lowest_value = -INFINITY
    node.inherited.highest_value = node.inherited.mean_guess = INFINITY
    return node
