# Finished trees as they lie in memory, ours or scikit-learn's, and the rule for one step down.
#
# They are read in place so that edits to them are followed. That is also why every link is
# checked before use: a damaged tree raises, and cannot crash or loop.
from libc.stdint cimport int64_t, uint32_t

cdef enum:
    SET_WORDS = 8
    SET_SIZE = 32 * SET_WORDS  # codes from here on are looked up in `exceptions`

# How every node record starts.
cdef struct Fork:
    Py_ssize_t children[2]
    Py_ssize_t feature
    double threshold

cdef struct Stored:
    const char* nodes
    Py_ssize_t n_nodes
    Py_ssize_t stride
    Py_ssize_t missing_offset
    Py_ssize_t size_offset
    const double* values
    const char* left_sets  # by node, a bit for each low code that goes left
    Py_ssize_t set_stride
    const int64_t* exceptions  # node << 32 | code where it leaves the missing side; ascending
    Py_ssize_t n_exceptions

cdef struct Rows:
    const char* data
    Py_ssize_t row_stride
    Py_ssize_t column_stride
    Py_ssize_t n_columns
    const int64_t* n_categories  # by column, -1 if numeric; NULL if all are
    uint32_t* slots  # by column, its place in `data` from 1, or 0 if unused; NULL if all are there
    uint32_t n_slots

ctypedef fused value_t:
    float
    double


cdef inline const Fork* fork_at(const Stored* tree, Py_ssize_t node) noexcept nogil:
    return <const Fork*>(tree.nodes + node * tree.stride)


cdef inline bint missing_go_right(const Stored* tree, Py_ssize_t node) noexcept nogil:
    return tree.nodes[node * tree.stride + tree.missing_offset] == 0


cdef inline Py_ssize_t size_of(const Stored* tree, Py_ssize_t node) noexcept nogil:
    return (<const Py_ssize_t*>(tree.nodes + node * tree.stride + tree.size_offset))[0]


cdef inline Py_ssize_t larger_child(const Stored* tree, Py_ssize_t node) noexcept nogil:
    cdef const Fork* fork = fork_at(tree, node)
    return fork.children[size_of(tree, fork.children[1]) > size_of(tree, fork.children[0])]


cdef inline const uint32_t* left_set(const Stored* tree, Py_ssize_t node) noexcept nogil:
    return <const uint32_t*>(tree.left_sets + node * tree.set_stride)


cdef inline bint is_sound(const Stored* tree, Py_ssize_t node, const Rows* rows) noexcept nogil:
    cdef const Fork* fork = fork_at(tree, node)
    return (
        (<size_t>fork.feature < <size_t>rows.n_columns)
        & (min(fork.children[0], fork.children[1]) > node)
        & (max(fork.children[0], fork.children[1]) < tree.n_nodes)
    )


cdef inline bint is_exception(const Stored* tree, int64_t node, double code) noexcept nogil:
    cdef Py_ssize_t low = 0, size = tree.n_exceptions, half
    if size == 0 or not code < 2.0 ** 32:
        return False
    cdef int64_t wanted = node << 32 | <int64_t>code
    while size > 1:
        half = size // 2
        low += half * (tree.exceptions[low + half] <= wanted)
        size -= half
    return tree.exceptions[low] == wanted


cdef inline bint goes_right(
    const Stored* tree, Py_ssize_t node, double value, const Rows* rows
) noexcept nogil:
    cdef const Fork* fork = fork_at(tree, node)
    if rows.n_categories == NULL or rows.n_categories[fork.feature] < 0:
        # Not `>`: a NaN threshold sends values right, as in scikit-learn.
        return not value <= fork.threshold if value == value else missing_go_right(tree, node)
    if not -1 < value < rows.n_categories[fork.feature]:
        return missing_go_right(tree, node)
    if value < SET_SIZE:
        return not left_set(tree, node)[<int>value >> 5] >> (<int>value & 31) & 1
    return missing_go_right(tree, node) != is_exception(tree, node, value)
