from libc.stdint cimport int32_t, uint32_t

from ..base.memory cimport Buffer
from .nodes cimport Rows, Tree, exceeds

cdef enum:
    BATCH = 256  # rows that go down a tree together
    ROOT = 1  # index 0 is unused, so that it can mean "not reached"
    NEGATED = 1  # this and the next are flags in the low bits of `PackedNode.feature`
    CATEGORICAL = 2
    FLAG_BITS = 2

# A row goes to node `first` if sign * value <= threshold, and otherwise to `first + 1`.
#
# NaN fails that test, so the sign is chosen to make the side of missing values the second child.
# A leaf has a NaN threshold and is its own second child. A categorical split has a NaN threshold
# too, and the codes in its set are then moved to the first child. The low bits of those NaNs hold
# the leaf's original index, or the position of the set.
cdef struct PackedNode:
    double threshold
    uint32_t feature
    uint32_t first

cdef struct PackedTree:
    const Tree* original
    PackedNode* nodes
    uint32_t* sets  # of the categorical splits; the first is empty, and serves all other nodes
    uint32_t* scanned  # the splits that `scan_top` tests, parents first
    Py_ssize_t n_scanned
    Py_ssize_t depth  # the most splits that a row passes after the scanned ones


cdef inline uint32_t child_for(const PackedNode* node, double value, double sign) noexcept nogil:
    return node.first + exceeds(value * sign, node.threshold)


cdef Py_ssize_t packed_size(const Tree* tree, const Rows* rows) noexcept nogil
cdef int pack(
    const Tree* tree, Rows* rows, bint may_scan, char* memory, Buffer* scratch, PackedTree* packed
) except -1 nogil
cdef void walk_packed(
    const PackedTree* tree, const Rows* rows, bint is_float32, Py_ssize_t n, const uint32_t* top,
    int32_t* leaves,
) noexcept nogil
