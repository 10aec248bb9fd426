from libc.stdint cimport int32_t, uint8_t, uint32_t

from ...base.memory cimport Buffer
from ...base.platform cimport bit_length
from ...criteria.criterion cimport Criterion
from ...criteria.dataset cimport Dataset
from ...criteria.encoding cimport SUMS, Item
from ...ranking.feature cimport Feature
from ..candidates cimport Candidates
from ..node cimport Node

cdef enum:
    MOST_CHANNELS = 32
    MOST_BLOCKS = 64

# One feature's histogram. Each bin holds 2**shift neighbouring ranks, except that rank 0 is alone
# in bin 0: it means missing, or it is the lowest value, which is often the commonest.
cdef struct Histogram:
    int shift
    Py_ssize_t n_bins
    Py_ssize_t n_cells  # In each bin: one for each channel, and perhaps one that counts rows.
    Item* cells

# A histogram to fill, of a candidate or of a bundle of them.
cdef struct Task:
    const Feature* feature
    Histogram histogram


cdef class Histograms:
    cdef Dataset data
    cdef Criterion criterion
    cdef Candidates candidates
    cdef Buffer blocks[<int>MOST_BLOCKS]  # A block holds all histograms of one node.
    cdef uint8_t in_use[<int>MOST_BLOCKS]
    cdef Task* tasks
    cdef Buffer bundle_cells


cdef int build_histograms(Histograms pool, Node* node) except -1 nogil
cdef int pass_to_children(Histograms pool, Node* node, Node* smaller, Node* larger) except -1 nogil
cdef void release_histograms(Histograms pool, Node* node) noexcept nogil


cdef inline Py_ssize_t bin_of(Py_ssize_t rank, int shift) noexcept nogil:
    return ((rank - 1) >> shift) + 1


cdef inline Py_ssize_t n_channels(Criterion criterion) noexcept nogil:
    """A bin totals each class apart. For SUMS, it totals each sign of amount apart."""
    return 2 if criterion.encoding.accumulator == SUMS else criterion.encoding.n_classes


cdef inline bint counts_rows(Dataset data) noexcept nogil:
    """Whether rows must be counted, because their weight does not tell their number."""
    return data.options.min_samples_leaf > 1 and data.weights != NULL


cdef inline Py_ssize_t cells_per_bin(Criterion criterion) noexcept nogil:
    return n_channels(criterion) + counts_rows(criterion.data)


cdef inline Py_ssize_t cells_per_feature(Histograms pool, int bits) noexcept nogil:
    """A power of two would put all features' first bins in the same cache sets."""
    cdef Py_ssize_t n_bins = min(pool.data.most_ranks, (1 << bits) + 1)
    return n_bins * cells_per_bin(pool.criterion) | 4


cdef inline Histogram histogram_of(
    Histograms pool, const Node* node, Py_ssize_t candidate
) noexcept nogil:
    cdef int32_t feature = pool.candidates.features[candidate]
    cdef uint32_t last = pool.data.features[feature].n_ranks - 1
    cdef int bits = node.bin_bits
    if pool.data.features[feature].mostly_lowest:
        bits = max(bits - 3, 2)  # Few rows are left for the other bins.
    cdef int shift = bit_length((last - 1) >> bits) if last >> bits else 0
    # Children inherit histograms only if all features are searched, and then find them by slot.
    cdef Py_ssize_t index = candidate
    if pool.data.options.searches_all_features:
        index = pool.data.features[feature].slot
    return Histogram(
        shift, bin_of(last, shift) + 1, cells_per_bin(pool.criterion),
        node.histograms + index * cells_per_feature(pool, node.bin_bits),
    )


cdef inline Item* sparse_cells(Histograms pool, const Node* node) noexcept nogil:
    """The sparse features' bins follow the dense features' histograms."""
    return node.histograms + pool.data.n_dense * cells_per_feature(pool, node.bin_bits)
