# Finished trees, ours or scikit-learn's, and the rule that sends a row to one child.
#
# Trees are read from their owner's memory, so that edits to them are obeyed. Each split is
# therefore checked before it is used: a damaged tree raises an error, and cannot crash.
# A path with more steps than the tree has nodes is a loop, which is damage too.
from libc.math cimport INFINITY, nextafterf
from libc.stdint cimport int64_t, uint32_t

from ..base.platform cimport prefetch
from ..base.random cimport is_in_random_subset

# The values of scikit-learn's `split_kind`.
cdef enum:
    THRESHOLD, BIT_SET, RANDOM_SUBSET

cdef enum:
    LEAF = -1  # the left child of a leaf
    SET_WORDS = 8
    SET_SIZE = 32 * SET_WORDS  # category codes below this are in a bit set, others in `exceptions`

# The fields with which our node records and scikit-learn's both start.
cdef struct Node:
    Py_ssize_t children[2]
    Py_ssize_t feature
    double threshold

cdef struct Tree:
    const char* nodes
    Py_ssize_t n_nodes
    Py_ssize_t stride  # the size of a record; this and the three offsets into it are in bytes
    Py_ssize_t missing_offset
    Py_ssize_t weight_offset
    Py_ssize_t kind_offset  # 0 if the records have no `split_kind`
    const double* values
    const Py_ssize_t* features  # if the tree saw only some features, their places in X; or NULL
    Py_ssize_t n_features  # in that list
    const char* left_sets  # for each node, a bit set of the category codes that go left
    Py_ssize_t set_stride
    # `node << 32 | code`, ascending, for each large code that does not go where missing values go.
    const int64_t* exceptions
    Py_ssize_t n_exceptions

cdef enum Precision:
    FLOAT32
    FLOAT64
    ROUNDED  # float64 that is cast to float32 as it is read, which scikit-learn does beforehand

cdef struct Rows:
    const char* data
    Precision precision
    Py_ssize_t row_stride
    Py_ssize_t feature_stride
    Py_ssize_t n_features
    const int64_t* n_categories  # for each feature, and -1 if it is numeric; NULL if all are

ctypedef fused value_t:
    float
    double


cdef inline double read_cell(const char* cell, Precision precision) noexcept nogil:
    if precision == FLOAT32:
        return (<const float*>cell)[0]
    if precision == ROUNDED:
        return <float>(<const double*>cell)[0]
    return (<const double*>cell)[0]


cdef inline const Node* node_at(const Tree* tree, Py_ssize_t node) noexcept nogil:
    return <const Node*>(tree.nodes + node * tree.stride)


cdef inline void prefetch_node(const Tree* tree, Py_ssize_t node) noexcept nogil:
    """`Node` may span two cache lines. The rest of a record is read as seldom as possible."""
    prefetch(node_at(tree, node))
    prefetch(&node_at(tree, node).threshold)


cdef inline Py_ssize_t feature_of(const Tree* tree, Py_ssize_t node) noexcept nogil:
    cdef Py_ssize_t feature = node_at(tree, node).feature
    return feature if tree.features == NULL else tree.features[feature]


cdef inline bint missing_go_right(const Tree* tree, Py_ssize_t node) noexcept nogil:
    return tree.nodes[node * tree.stride + tree.missing_offset] == 0


cdef inline char kind_of(const Tree* tree, Py_ssize_t node) noexcept nogil:
    return tree.nodes[node * tree.stride + tree.kind_offset]


cdef inline bint is_categorical(const Rows* rows, Py_ssize_t feature) noexcept nogil:
    return rows.n_categories != NULL and rows.n_categories[feature] >= 0


cdef inline bint is_valid_split(const Tree* tree, Py_ssize_t node, const Rows* rows) noexcept nogil:
    cdef const Node* split = node_at(tree, node)
    cdef size_t n_features = rows.n_features if tree.features == NULL else tree.n_features
    return (
        <size_t>split.feature < n_features
        and max(<size_t>split.children[0], <size_t>split.children[1]) < <size_t>tree.n_nodes
    ) and (
        # scikit-learn gives its categorical splits this threshold.
        rows.n_categories == NULL and split.threshold != -INFINITY
        or tree.kind_offset == 0
        or (kind_of(tree, node) != THRESHOLD) == is_categorical(rows, split.feature)
    )


cdef inline int raise_damaged_tree() except -1 with gil:
    raise ValueError(
        "the tree is damaged: a node has an invalid child or feature, or the trees differ in their"
        " categorical features"
    )


cdef inline bint is_exception(const Tree* tree, int64_t node, double code) noexcept nogil:
    cdef Py_ssize_t low = 0, size = tree.n_exceptions, half
    if size == 0 or not code < 2.0 ** 32:
        return False
    cdef int64_t wanted = node << 32 | <int64_t>code
    while size > 1:
        half = size // 2
        low += half * (tree.exceptions[low + half] <= wanted)
        size -= half
    return tree.exceptions[low] == wanted


cdef inline float float32_threshold(double threshold) noexcept nogil:
    """The same float32 values exceed this as exceed `threshold`."""
    cdef float nearest = <float>threshold
    return nextafterf(nearest, -INFINITY) if nearest > threshold else nearest


cdef inline bint exceeds(value_t value, value_t threshold, bint missing_right) noexcept nogil:
    """The test of a numeric split. As in scikit-learn, all numbers exceed a NaN threshold."""
    return (not value <= threshold) & ((value == value) | missing_right)


cdef inline bint goes_right(
    const Tree* tree, Py_ssize_t node, double value, const Rows* rows
) noexcept nogil:
    cdef const Node* split = node_at(tree, node)
    cdef char side
    if not is_categorical(rows, split.feature):
        # Only NaN needs the record's far end. A number reads a byte that is cached, and ignores it.
        side = (<const char*>split)[<bint>(value != value) * tree.missing_offset]
        return exceeds[double](value, split.threshold, side == 0)
    if not -1 < value < rows.n_categories[split.feature]:
        return missing_go_right(tree, node)
    cdef const uint32_t* left_set = <const uint32_t*>(tree.left_sets + node * tree.set_stride)
    if tree.kind_offset and kind_of(tree, node) == RANDOM_SUBSET:
        return not is_in_random_subset(left_set[0], <uint32_t><int64_t>value)
    if value < SET_SIZE:
        return not left_set[<int>value >> 5] >> (<int>value & 31) & 1
    return missing_go_right(tree, node) != is_exception(tree, node, value)
