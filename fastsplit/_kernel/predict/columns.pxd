from libc.stdint cimport uint32_t

from .job cimport Job
from .nodes cimport Precision, Rows

cdef struct Entry:
    double value
    uint32_t row

cdef struct Column:
    Py_ssize_t start  # of its entries, if X is sparse
    Py_ssize_t n_entries
    Py_ssize_t copy  # its number among the dense copies, from 1; 0 until it is copied

# Consecutive rows of X, by feature.
cdef struct Block:
    Py_ssize_t start
    Py_ssize_t n_rows
    Column* columns
    const Entry* entries
    Py_ssize_t n_in_use  # columns that have entries or a copy
    Py_ssize_t n_copies
    Precision precision  # of the copies
    Rows dense  # Where any cell can be read. `data` is NULL if X is sparse and not copied whole.


cdef int load_block(Job* job, Block* block, Py_ssize_t start, Py_ssize_t n_rows) except -1 nogil
cdef int copy_all_columns(Job* job, Block* block) except -1 nogil
cdef const char* dense_column(Job* job, Block* block, Py_ssize_t feature) except NULL nogil
