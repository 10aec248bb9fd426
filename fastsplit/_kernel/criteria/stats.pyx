"""The memory of a node's statistics."""
cimport cython
from libc.string cimport memset

from ..base.blocks cimport allocate, new_array
from .dataset cimport ABSOLUTE_ERROR


@cython.final
@cython.auto_pickle(False)
cdef class NodeStats:
    def __cinit__(self, Dataset data not None):
        cdef Py_ssize_t size = data.n_outputs * data.n_labels
        self.data = data
        if data.classifies:
            self.class_weights = new_array(size, sizeof(double), "d")
            self.classes = <uint64_t*>allocate(data.arena, 2 * size + 1, sizeof(uint64_t))
            self.output_starts = <int32_t*>allocate(data.arena, data.n_outputs + 1, sizeof(int32_t))
            self.index_of_class = <int32_t*>allocate(data.arena, size, sizeof(int32_t))
            memset(self.index_of_class, -1, size * sizeof(int32_t))
            self.label_weights = <double*>allocate(data.arena, data.n_labels, sizeof(double))
            memset(self.label_weights, 0, data.n_labels * sizeof(double))
            return
        self.outputs = <Output*>allocate(data.arena, data.n_outputs, sizeof(Output))
        if data.impurity == ABSOLUTE_ERROR:
            size = data.n_outputs * data.n_samples
            self.sorted_targets = <double*>allocate(data.arena, size, sizeof(double))
            self.target_places = <uint32_t*>allocate(data.arena, size, sizeof(uint32_t))
            self.target_keys = <uint64_t*>allocate(data.arena, 2 * data.n_samples, sizeof(uint64_t))
