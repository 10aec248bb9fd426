"""The threads that one search may use, and the signal that stops it."""
cimport cython
from cpython.exc cimport PyErr_CheckSignals


@cython.final
@cython.auto_pickle(False)
cdef class Threads:
    """`team` is None, or has a `ThreadPoolExecutor`, its size, and an `Event` that means stop."""

    def __cinit__(self, team):
        self.n_threads = 1
        if team is not None:
            self.pool, self.n_threads, self.stop = team.pool, team.n_threads, team.stop


cdef int check_interrupt(Threads threads) except -1 nogil:
    threads.work = 0
    with gil:
        PyErr_CheckSignals()
        if threads.stop is not None and threads.stop.is_set():
            raise KeyboardInterrupt
    return 0
