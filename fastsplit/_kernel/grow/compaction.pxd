# Copy a subtree's rows together once they lie far apart, so that it grows within the cache.
#
# Inside the subtree, the samples index the copy. Copies nest, and depth-first growth leaves them
# in order.
from libc.stdint cimport int32_t, uint32_t
from libc.string cimport memcpy

from ..base.memory cimport Buffer, reserve
from ..base.platform cimport bit_length
from ..base.threads cimport count_work
from ..criteria.dataset cimport Dataset, table_row
from ..ranking.feature cimport Feature, take, take_ranks
from ..search.bitsets.columns cimport MOST_ROWS
from ..search.node cimport Node

cdef enum:
    MOST_COPIES = 8
    LEAST_SHRINKAGE = 8
    CACHED_BYTES = 1 << 18

# One copy's memory, and the arrays and rows that it stands in for.
cdef struct Copy:
    Buffer memory
    Py_ssize_t start
    Py_ssize_t end
    uint32_t* samples
    Py_ssize_t n_rows
    const Feature* features
    const uint32_t** labels
    const double* targets
    const double* weights
    const uint32_t* table_rows

cdef struct Copies:
    Py_ssize_t n
    Py_ssize_t row_bytes
    Copy stack[<int>MOST_COPIES]


cdef inline Py_ssize_t bytes_per_row(Dataset data) noexcept nogil:
    cdef Py_ssize_t j, size = 8 * (data.weights != NULL) + 4 * (data.sparse is not None)
    for j in range(data.n_dense):
        size += data.features[data.dense_features[j]].width
    return size + data.n_outputs * (8 * (not data.classifies) + 4 * data.has_labels)


cdef inline bint copying_pays(const Copies* copies, Dataset data, const Node* node) noexcept nogil:
    cdef Py_ssize_t n = node.end - node.start
    if (
        n * LEAST_SHRINKAGE > data.n_rows or data.n_rows * copies.row_bytes < CACHED_BYTES
        or n <= MOST_ROWS or node.is_presorted or copies.n == MOST_COPIES
        or n * copies.row_bytes < (data.n_features - data.n_dense) * <Py_ssize_t>sizeof(Feature)
    ):
        return False
    # Copying reads every feature once. The subtree must read them more often than that.
    cdef Py_ssize_t n_levels = min(data.options.max_depth - node.depth, bit_length(n))
    return n_levels * min(data.options.max_features, data.n_features) > 2 * data.n_features


cdef inline int enter_copy(
    Copies* copies, Dataset data, const Node* node, const int32_t* constants
) except -1 nogil:
    cdef Py_ssize_t i, j, n = node.end - node.start, n_outputs = data.n_outputs
    cdef uint32_t* rows = data.samples + node.start
    cdef Copy* copy = copies.stack + copies.n
    cdef Feature* features = <Feature*>reserve(
        &copy.memory,
        data.n_features * (sizeof(Feature) + 8) + 16 * n_outputs + (n + 8) * (copies.row_bytes + 4),
    )
    cdef const uint32_t** labels = <const uint32_t**>(features + data.n_features)
    cdef char* free = <char*>(labels + n_outputs)
    cdef double* targets
    cdef uint32_t* table_rows
    copy[0] = Copy(
        copy.memory, node.start, node.end, NULL,
        data.n_rows, data.features, data.labels, data.targets, data.weights, data.table_rows,
    )
    copies.n += 1
    memcpy(features, data.features, data.n_features * sizeof(Feature))
    for j in range(node.n_constant):
        features[constants[j]].ranks = NULL  # The subtree never reads a constant feature.
    for j in range(data.n_features):
        if features[j].ranks != NULL:
            take_ranks(features + j, rows, n, &free)
    for j in range(n_outputs if data.has_labels else 0):
        labels[j] = <const uint32_t*>take(data.labels[j], rows, n, &free)
    if data.weights != NULL:
        data.weights = <const double*>take(data.weights, rows, n, &free)
    if data.sparse is not None:
        table_rows = <uint32_t*>free
        free += (n * sizeof(uint32_t) + 7) & ~7
        for i in range(n):
            table_rows[i] = table_row(data, rows[i])
        data.table_rows = table_rows
    if not data.classifies:
        targets = <double*>free
        free += n * n_outputs * sizeof(double)
        for j in range(n_outputs):
            for i in range(n):
                targets[i * n_outputs + j] = data.targets[rows[i] * n_outputs + j]
        data.targets = targets
    data.features, data.labels, data.n_rows = features, labels, n
    copy.samples = <uint32_t*>memcpy(free, rows, n * sizeof(uint32_t))
    for i in range(n):
        rows[i] = i
    return count_work(data.threads, n * copies.row_bytes)


cdef inline void leave_copies_before(Copies* copies, Dataset data, Py_ssize_t end) noexcept nogil:
    cdef const Copy* copy
    cdef Py_ssize_t i
    while copies.n and copies.stack[copies.n - 1].end <= end:
        copies.n -= 1
        copy = copies.stack + copies.n
        for i in range(copy.start, copy.end):
            data.samples[i] = copy.samples[data.samples[i]]
        data.n_rows, data.features, data.labels = copy.n_rows, copy.features, copy.labels
        data.targets, data.weights, data.table_rows = copy.targets, copy.weights, copy.table_rows
