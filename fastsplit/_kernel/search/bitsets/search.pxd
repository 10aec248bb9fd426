from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from ...base.memory cimport Buffer
from ...criteria.stats cimport NodeStats
from ..candidates cimport Candidates
from ..node cimport Node, Split
from .columns cimport MOST_ROWS, Column
from .splits cimport SplitList

# What a node of a small subtree inherits from its parent.
cdef struct NodeRows:
    uint64_t rows
    uint32_t path_hash
    int32_t n_constant  # With draws, as in `Node`.
    int32_t n_varying[2]  # Without draws: the first so many of each list in `BitSets.varying`.


cdef class BitSets:
    cdef NodeStats stats
    cdef Candidates candidates
    cdef uint32_t rows[<int>MOST_ROWS]  # Those of the subtree's root. Bit i stands for rows[i].
    cdef Py_ssize_t n_rows
    cdef Buffer memory
    cdef Column* columns
    cdef Py_ssize_t n_columns
    cdef int32_t* column_of  # By feature, with draws: an index into `columns`.
    cdef Column** varying[2]  # Without draws: the columns of many splits, and of one.
    cdef SplitList splits
    cdef int64_t* tied
    cdef uint64_t left  # The rows that the best split sends left. It is 0 if there is none.
    cdef Py_ssize_t n_left
    cdef double margin  # A gain that is this small may be a rounding error.


cdef bint suits_bit_sets(NodeStats stats) noexcept nogil
cdef int start_subtree(BitSets sets, const Node* root, NodeRows* members) except -1 nogil
cdef void find_small_split(
    BitSets sets, NodeRows* node, uint32_t* rows, Split* split
) noexcept nogil
