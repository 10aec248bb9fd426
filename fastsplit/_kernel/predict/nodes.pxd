# Finished trees, ours or scikit-learn's, and the rule that sends a row to one child.
#
# Trees are read from their owner's memory, so that edits to them are obeyed. Each split is
# therefore checked before it is used: a damaged tree raises an error, and cannot crash or loop.
from libc.stdint cimport int64_t, uint32_t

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
    Py_ssize_t size_offset
    Py_ssize_t kind_offset  # 0 if the records have no `split_kind`
    const double* values
    const char* left_sets  # for each node, a bit set of the category codes that go left
    Py_ssize_t set_stride
    # `node << 32 | code`, ascending, for each large code that does not go where missing values go.
    const int64_t* exceptions
    Py_ssize_t n_exceptions

cdef struct Rows:
    const char* data
    Py_ssize_t row_stride
    Py_ssize_t feature_stride
    Py_ssize_t n_features
    const int64_t* n_categories  # for each feature, and -1 if it is numeric; NULL if all are
    # A dense copy of sparse rows holds only the features that the trees use. This gives each
    # feature's column in that copy, counted from 1, or 0 if it has none. It is NULL otherwise.
    uint32_t* columns
    uint32_t n_columns

ctypedef fused value_t:
    float
    double


cdef inline const Node* node_at(const Tree* tree, Py_ssize_t node) noexcept nogil:
    return <const Node*>(tree.nodes + node * tree.stride)


cdef inline bint missing_go_right(const Tree* tree, Py_ssize_t node) noexcept nogil:
    return tree.nodes[node * tree.stride + tree.missing_offset] == 0


cdef inline Py_ssize_t n_samples(const Tree* tree, Py_ssize_t node) noexcept nogil:
    return (<const Py_ssize_t*>(tree.nodes + node * tree.stride + tree.size_offset))[0]


cdef inline Py_ssize_t larger_child(const Tree* tree, Py_ssize_t node) noexcept nogil:
    cdef const Node* split = node_at(tree, node)
    return split.children[n_samples(tree, split.children[1]) > n_samples(tree, split.children[0])]


cdef inline const uint32_t* left_set(const Tree* tree, Py_ssize_t node) noexcept nogil:
    return <const uint32_t*>(tree.left_sets + node * tree.set_stride)


cdef inline bint is_categorical(const Rows* rows, Py_ssize_t feature) noexcept nogil:
    return rows.n_categories != NULL and rows.n_categories[feature] >= 0


cdef inline bint is_valid_split(const Tree* tree, Py_ssize_t node, const Rows* rows) noexcept nogil:
    """Children come after their parent, so every walk ends. Leaves are not valid splits."""
    cdef const Node* split = node_at(tree, node)
    return (
        (<size_t>split.feature < <size_t>rows.n_features)
        & (min(split.children[0], split.children[1]) > node)
        & (max(split.children[0], split.children[1]) < tree.n_nodes)
    ) and (
        # scikit-learn's kinds are 0 for a threshold, 1 for a bit set and 2 for a hashed subset.
        tree.kind_offset == 0
        or tree.nodes[node * tree.stride + tree.kind_offset] == is_categorical(rows, split.feature)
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


cdef inline bint exceeds(double value, double threshold) noexcept nogil:
    """The threshold test. Unlike `>`, it is true if either is NaN, as it is in scikit-learn."""
    return not value <= threshold


cdef inline bint goes_right(
    const Tree* tree, Py_ssize_t node, double value, const Rows* rows
) noexcept nogil:
    cdef const Node* split = node_at(tree, node)
    if not is_categorical(rows, split.feature):
        return exceeds(value, split.threshold) if value == value else missing_go_right(tree, node)
    if not -1 < value < rows.n_categories[split.feature]:
        return missing_go_right(tree, node)
    if value < SET_SIZE:
        return not left_set(tree, node)[<int>value >> 5] >> (<int>value & 31) & 1
    return missing_go_right(tree, node) != is_exception(tree, node, value)
