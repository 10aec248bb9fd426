# Which classes a node holds, their weights, and their cost.
from libc.math cimport log
from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.string cimport memset

from ..base.keys cimport make_key, rank_of
from ..base.sorting cimport sort_keys
from .dataset cimport weight_of
from .impurities cimport class_cost
from .stats cimport Inherited, NodeStats


cdef inline void describe_classes(NodeStats stats, Inherited known) noexcept nogil:
    cdef Py_ssize_t i, k
    for i in range(stats.n_classes):
        stats.index_of_class[stats.classes[i]] = -1
    stats.n_classes = 0
    if known.label_weights[0] + known.label_weights[1] > 0:
        set_two_classes(stats, &known)
    elif stats.data.n_labels == 2 and stats.data.n_outputs == 1:
        weigh_two_classes(stats, &known)
        set_two_classes(stats, &known)
    else:
        for k in range(stats.data.n_outputs):
            find_classes(stats, k)
    stats.weight = 0
    for i in range(stats.output_starts[1]):
        stats.weight += stats.class_weights[i]
    stats.is_pure = stats.n_classes == stats.data.n_outputs
    stats.cost = 0
    if not stats.is_pure:
        stats.cost = cost_of_classes(stats, &stats.class_weights[0], stats.weight)


cdef inline void weigh_two_classes(NodeStats stats, Inherited* known) noexcept nogil:
    cdef const uint32_t* labels = stats.data.labels[0]
    cdef const uint32_t* rows = stats.rows
    cdef const double* weights = stats.data.weights
    cdef Py_ssize_t i, n_ones = 0
    cdef double zeros = 0, ones = 0, weight_of_one
    if weights == NULL:
        for i in range(stats.n_rows):
            n_ones += labels[rows[i]]
        zeros, ones = stats.n_rows - n_ones, n_ones
    else:
        for i in range(stats.n_rows):
            weight_of_one = weights[rows[i]] * labels[rows[i]]
            ones += weight_of_one
            zeros += weights[rows[i]] - weight_of_one
    known.labels[0], known.labels[1] = 0, 1
    known.label_weights[0], known.label_weights[1] = zeros, ones


cdef inline void set_two_classes(NodeStats stats, const Inherited* known) noexcept nogil:
    cdef Py_ssize_t i
    cdef bint present
    for i in range(2):
        present = known.label_weights[i] > 0
        stats.classes[stats.n_classes] = known.labels[i]
        stats.class_weights[stats.n_classes] = known.label_weights[i]
        stats.index_of_class[known.labels[i]] = stats.n_classes | (present - 1)
        stats.n_classes += present
    stats.output_starts[0] = 0
    stats.output_starts[1] = stats.n_classes


cdef inline void find_classes(NodeStats stats, Py_ssize_t output) noexcept nogil:
    """Weigh and number the classes that are present, so that absent ones cost nothing later."""
    cdef const uint32_t* labels = stats.data.labels[output]
    cdef const uint32_t* rows = stats.rows
    cdef const double* weights = stats.data.weights
    cdef double* totals = stats.label_weights
    cdef uint64_t* found = stats.classes + stats.n_classes
    cdef Py_ssize_t i, k, label, n_found = 0, n_labels = stats.data.n_labels
    if n_labels <= 2 * stats.n_rows + 4:
        for i in range(stats.n_rows):
            totals[labels[rows[i]]] += 1.0 if weights == NULL else weights[rows[i]]
        for label in range(n_labels):
            found[n_found] = make_key(label, 0)
            n_found += totals[label] > 0
    else:
        for i in range(stats.n_rows):
            label = labels[rows[i]]
            found[n_found] = make_key(label, 0)
            n_found += totals[label] == 0
            totals[label] += 1.0 if weights == NULL else weights[rows[i]]
        sort_keys(found, found + n_found, n_found)
    for i in range(n_found):
        k, label = stats.n_classes + i, rank_of(found[i])
        stats.class_weights[k], totals[label] = totals[label], 0
        found[i] = label = output * n_labels + label
        stats.index_of_class[label] = k
    stats.output_starts[output] = stats.n_classes
    stats.output_starts[output + 1] = stats.n_classes = stats.n_classes + n_found


cdef inline void weigh_classes(NodeStats stats, Py_ssize_t n, double* weights) noexcept nogil:
    """Total the weights of the node's first `n` rows by class."""
    cdef const uint32_t* labels
    cdef const int32_t* index_of_label
    cdef Py_ssize_t i, k, row
    memset(weights, 0, stats.n_classes * sizeof(double))
    for k in range(stats.data.n_outputs):
        labels = stats.data.labels[k]
        index_of_label = stats.index_of_class + k * stats.data.n_labels
        for i in range(n):
            row = stats.rows[i]
            weights[index_of_label[labels[row]]] += weight_of(stats.data, row)


cdef inline double cost_of_classes(
    NodeStats stats, const double* weights, double total
) noexcept nogil:
    cdef bint logarithmic = stats.data.logarithmic
    cdef double cost = 0, others, share
    cdef Py_ssize_t i, k, heaviest
    for k in range(stats.data.n_outputs):
        heaviest = stats.output_starts[k]
        for i in range(heaviest, stats.output_starts[k + 1]):
            heaviest = i if weights[i] > weights[heaviest] else heaviest
        others = 0
        for i in range(stats.output_starts[k], stats.output_starts[k + 1]):
            if i != heaviest and weights[i] > 0:
                others += weights[i]
                share = weights[i] / total
                cost -= weights[i] * (log(share) if logarithmic else share)
        cost += class_cost(logarithmic, weights[heaviest], others, 0)
    return cost
