from libc.stdint cimport int32_t, uint32_t

from ..base.memory cimport Buffer
from .stored cimport Rows, Stored

cdef enum:
    LANES = 256

# A node from which a row goes to `first` if value * sign <= threshold, and else to `first + 1`.
#
# NaN fails that test, so the sign puts the side of missing values second. A leaf has a NaN
# threshold and is its own second child. So has a categorical cut, whose exceptions then go first.
# The low bits of those NaNs hold the stored leaf, or the place of the exceptions.
cdef struct Step:
    double threshold
    uint32_t feature  # times four, plus two if categorical, plus one if the sign is negative
    uint32_t first

cdef struct Packed:
    const Stored* stored
    Step* steps
    uint32_t* sets  # the stored node, then a bit for each code; the first set is empty
    uint32_t* scanned  # the steps for `scan_top`, parents first
    Py_ssize_t n_scanned
    Py_ssize_t depth  # below those


cdef inline uint32_t next_step(const Step* step, double value, double sign) noexcept nogil:
    return step.first + (not value * sign <= step.threshold)


cdef Py_ssize_t packed_size(const Stored* tree, const Rows* rows) noexcept nogil
cdef int pack(
    const Stored* tree, Rows* rows, bint may_scan, char* memory, Buffer* scratch, Packed* packed
) except -1 nogil
cdef void walk_packed(
    const Packed* tree, const Rows* rows, bint is_float32, Py_ssize_t n, const uint32_t* top,
    int32_t* leaves,
) noexcept nogil
