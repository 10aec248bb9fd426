"""What every part of one thread's search may read: the ranked table, the targets, the options."""
cimport cython

from ..base.blocks cimport allocate
from ..base.memory cimport address_of
from ..ranking.table cimport Table


@cython.final
@cython.auto_pickle(False)
cdef class Dataset:
    """`targets` and `options` have been checked by the facade.

    A dataset with a `sibling` shares its samples, to grow other subtrees in another thread.
    """

    def __cinit__(self, Table table not None, targets, options, team, Dataset sibling=None):
        self.owners = table, targets, sibling
        self.arena = Arena.__new__(Arena)
        self.threads = Threads.__new__(Threads, team)
        read_features(self, table)
        read_targets(self, targets)
        if sibling is None:
            list_samples(self)
        else:
            self.samples, self.n_samples = sibling.samples, sibling.n_samples
            self.total_weight = sibling.total_weight
        self.options = Options.__new__(
            Options, options, self.n_features, self.total_weight, self.whole_weights
        )


cdef void read_features(Dataset data, Table table) noexcept:
    cdef Py_ssize_t i, n_mostly_lowest = 0
    cdef const Feature* feature
    data.features, data.n_features, data.n_rows = table.features, table.n_features, table.n_rows
    data.dense_features, data.n_dense = table.dense_features, table.n_dense
    data.sparse, data.bundles = table.sparse, table.bundles
    for i in range(data.n_dense):
        feature = data.features + data.dense_features[i]
        n_mostly_lowest += feature.mostly_lowest
        data.mean_ranks += min(feature.n_ranks, 512)
        data.has_coarse_ranks |= feature.coarse
        if feature.categorical:
            data.most_categories = max(data.most_categories, feature.n_ranks)
        else:
            data.most_ranks = max(data.most_ranks, feature.n_ranks)
    data.mean_ranks //= max(data.n_dense, 1)
    data.mostly_lowest = 2 * n_mostly_lowest > data.n_dense


cdef const double* read_floats(array, Py_ssize_t n_rows) except? NULL:
    if array is not None and (len(array) != n_rows or array.itemsize != sizeof(double)):
        raise ValueError("the table, targets and weights differ in length")
    if array is None:
        return NULL
    return <const double*>address_of(array)


cdef int read_targets(Dataset data, targets) except -1:
    cdef Table labels = targets.labels
    cdef Py_ssize_t k
    data.impurity, data.whole_weights = targets.criterion, targets.whole_weights
    data.classifies = data.impurity == GINI or data.impurity == ENTROPY
    data.logarithmic = data.impurity == ENTROPY or data.impurity == POISSON
    data.weights = read_floats(targets.weights, data.n_rows)
    data.targets = read_floats(targets.values, data.n_rows)
    data.n_outputs = labels.n_features if data.classifies else targets.values.shape[1]
    data.n_labels, data.has_labels = 1, labels is not None
    if not data.has_labels:
        return 0
    if labels.n_rows != data.n_rows:
        raise ValueError("the table and the labels differ in length")
    data.labels = <const uint32_t**>allocate(data.arena, data.n_outputs, sizeof(uint32_t*))
    for k in range(data.n_outputs):
        data.labels[k] = <const uint32_t*>labels.features[k].ranks
        if data.classifies:
            data.n_labels = max(data.n_labels, labels.features[k].n_ranks)
    if data.n_outputs * data.n_labels >= 1 << 30:
        raise ValueError("y has too many classes: outputs times classes must be under 2**30")
    return 0


cdef int list_samples(Dataset data) except -1:
    cdef Py_ssize_t row, n = 0, n_rows = data.n_rows
    cdef uint32_t* samples = <uint32_t*>allocate(data.arena, n_rows, sizeof(uint32_t))
    cdef const double* weights = data.weights
    cdef double total = 0
    with nogil:
        if weights == NULL:
            for row in range(n_rows):
                samples[row] = row
            total = n = n_rows
        else:
            for row in range(n_rows):
                samples[n] = row
                n += weights[row] > 0
                total += weights[row]
    if n == 0:
        raise ValueError("sample_weight is zero for every row")
    data.samples, data.n_samples, data.total_weight = samples, n, total
    return 0
