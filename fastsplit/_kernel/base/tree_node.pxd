from libc.stdint cimport uint8_t

# One node of a grown tree. `grower.NODE_DTYPE` is the same layout for NumPy.
cdef struct TreeNode:
    Py_ssize_t left
    Py_ssize_t right
    Py_ssize_t feature
    double threshold
    double impurity
    Py_ssize_t n_rows
    double weight
    double cost  # This is in the root's units, so it is finite even where `impurity` overflows.
    uint8_t missing_left
