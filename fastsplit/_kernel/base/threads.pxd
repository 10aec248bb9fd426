cdef enum:
    WORK_BETWEEN_CHECKS = 1 << 23  # This many visits of a row take a few dozen milliseconds.


cdef class Threads:
    cdef object pool, stop
    cdef Py_ssize_t n_threads, work


cdef int check_interrupt(Threads threads) except -1 nogil


cdef inline int count_work(Threads threads, Py_ssize_t n_rows) except -1 nogil:
    """Every long loop calls this, so that Ctrl-C is noticed."""
    threads.work += n_rows
    return check_interrupt(threads) if threads.work > WORK_BETWEEN_CHECKS else 0
