"""Which classes a node holds, their weights, and their cost."""
from libc.math cimport log
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memset

from .impurities cimport class_cost
from ..base.sorting cimport insertion_sort
from ..base.state cimport labels_of, weight_of


cdef void describe_classes(State s, Node* node) noexcept nogil:
    cdef Py_ssize_t i, k
    for i in range(s.n_classes):
        s.index_of_class[s.classes[i]] = -1
    s.n_classes = 0
    if node.label_weights[0] + node.label_weights[1] > 0:
        set_two_classes(s, node)
    elif s.class_capacity == 2 and s.n_outputs == 1:
        weigh_two_classes(s, node)
        set_two_classes(s, node)
    else:
        for k in range(s.n_outputs):
            find_classes(s, k)
        weigh_classes(s, s.n, s.class_weights)
    s.weight = 0
    for i in range(s.output_starts[1]):
        s.weight += s.class_weights[i]
    s.is_pure = s.n_classes == s.n_outputs
    s.cost = 0 if s.is_pure else cost_of_classes(s, s.class_weights, s.weight)


cdef void weigh_two_classes(State s, Node* node) noexcept nogil:
    cdef const uint32_t* labels = labels_of(s, 0)
    cdef const uint32_t* rows = s.node_rows
    cdef const double* weights = s.data.weights
    cdef Py_ssize_t i, n_ones = 0
    cdef double zeros = 0, ones = 0, weight_of_one
    if weights == NULL:
        for i in range(s.n):
            n_ones += labels[rows[i]]
        zeros, ones = s.n - n_ones, n_ones
    else:
        for i in range(s.n):
            weight_of_one = weights[rows[i]] * labels[rows[i]]
            ones += weight_of_one
            zeros += weights[rows[i]] - weight_of_one
    node.labels[0], node.labels[1] = 0, 1
    node.label_weights[0], node.label_weights[1] = zeros, ones


cdef inline void set_two_classes(State s, const Node* node) noexcept nogil:
    cdef Py_ssize_t i
    cdef bint present
    for i in range(2):
        present = node.label_weights[i] > 0
        s.classes[s.n_classes] = node.labels[i]
        s.class_weights[s.n_classes] = node.label_weights[i]
        s.index_of_class[node.labels[i]] = s.n_classes | (present - 1)
        s.n_classes += present
    s.output_starts[0] = 0
    s.output_starts[1] = s.n_classes


cdef void find_classes(State s, Py_ssize_t output) noexcept nogil:
    """Number the classes that are present, so that absent ones cost the search nothing."""
    cdef const uint32_t* labels = labels_of(s, output)
    cdef Py_ssize_t i, first = s.n_classes, end = first, offset = output * s.n_labels
    cdef uint64_t found
    for i in range(s.n):
        found = offset + labels[s.node_rows[i]]
        if s.index_of_class[found] < 0:
            s.index_of_class[found] = 0
            s.classes[end] = found
            end += 1
            if end - first == s.n_labels:
                break
    if (end - first) * (end - first) < 4 * s.n_labels:
        insertion_sort(s.classes + first, end - first)
    else:
        end = first
        for i in range(offset, offset + s.n_labels):
            if s.index_of_class[i] == 0:
                s.classes[end] = i
                end += 1
    for i in range(first, end):
        s.index_of_class[s.classes[i]] = i
    s.output_starts[output] = first
    s.output_starts[output + 1] = s.n_classes = end


cdef void weigh_classes(State s, Py_ssize_t n, double* weights) noexcept nogil:
    """Total the weights of the current node's first `n` rows by class."""
    cdef const uint32_t* labels
    cdef Py_ssize_t i, k, row
    memset(weights, 0, s.n_classes * sizeof(double))
    for k in range(s.n_outputs):
        labels = labels_of(s, k)
        for i in range(n):
            row = s.node_rows[i]
            weights[s.index_of_class[k * s.n_labels + labels[row]]] += weight_of(s, row)


cdef double cost_of_classes(State s, const double* weights, double total) noexcept nogil:
    cdef double cost = 0, others, share
    cdef Py_ssize_t i, k, heaviest
    for k in range(s.n_outputs):
        heaviest = s.output_starts[k]
        for i in range(heaviest, s.output_starts[k + 1]):
            heaviest = i if weights[i] > weights[heaviest] else heaviest
        others = 0
        for i in range(s.output_starts[k], s.output_starts[k + 1]):
            if i != heaviest and weights[i] > 0:
                others += weights[i]
                share = weights[i] / total
                cost -= weights[i] * (log(share) if s.logarithmic else share)
        cost += class_cost(s.logarithmic, weights[heaviest], others, 0)
    return cost
