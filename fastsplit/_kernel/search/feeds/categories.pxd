from libc.stdint cimport int32_t, int64_t, uint32_t

from ...base.types cimport Cut, Feed, Item
from ...base.state cimport State

cdef struct Category:
    double weight
    double mean
    Item item
    int64_t n_rows
    uint32_t place  # in the order of means, from 1; 0 for missing


cdef Category* order_categories(State s, int32_t feature) except NULL nogil
cdef int category_feed(State s, int32_t feature, Feed* feed) except -1 nogil
cdef int list_exceptions(State s, const Cut* cut, Py_ssize_t node_id) except -1 nogil
