# The leaves that best-first growth may still split, as a binary heap.
#
# Equal priorities leave the order to the heap's moves. These are the moves of the GNU C++
# library, which scikit-learn uses on Linux; the other tie rules give every entry an `age`.
from ..base.types cimport Node

cdef struct Bud:
    double priority
    Py_ssize_t age
    Py_ssize_t node_id
    bint can_split
    Node left
    Node right


cdef inline bint yields_to(const Bud* bud, const Bud* other) noexcept nogil:
    return bud.priority < other.priority or bud.priority == other.priority and bud.age < other.age


cdef inline void sift_up(Bud* heap, Py_ssize_t hole, Bud bud) noexcept nogil:
    while hole > 0 and yields_to(heap + (hole - 1) // 2, &bud):
        heap[hole] = heap[(hole - 1) // 2]
        hole = (hole - 1) // 2
    heap[hole] = bud


cdef inline Bud pop_bud(Bud* heap, Py_ssize_t size) noexcept nogil:
    """Take the top from a heap of `size` entries."""
    cdef Bud top = heap[0]
    cdef Py_ssize_t hole = 0, child = 1, last = size - 1
    while child < last:
        if child + 1 < last and not yields_to(heap + child + 1, heap + child):
            child += 1
        heap[hole] = heap[child]
        hole, child = child, 2 * child + 1
    sift_up(heap, hole, heap[last])
    return top
