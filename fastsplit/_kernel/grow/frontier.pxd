# The frontier of best-first growth: the leaves that it may still split, as a binary heap.
#
# Equal priorities leave the order to the heap's moves. These are the moves of the GNU C++
# library, which scikit-learn uses on Linux. The other tie rules give every leaf an `age`.
from ..search.node cimport Node

# A leaf that has been searched, and the children that its split would give it.
cdef struct Leaf:
    double priority
    Py_ssize_t age
    Py_ssize_t node_id
    bint can_split
    Node left
    Node right


cdef inline bint yields_to(const Leaf* leaf, const Leaf* other) noexcept nogil:
    if leaf.priority == other.priority:
        return leaf.age < other.age
    return leaf.priority < other.priority


cdef inline void sift_up(Leaf* heap, Py_ssize_t hole, Leaf leaf) noexcept nogil:
    while hole > 0 and yields_to(heap + (hole - 1) // 2, &leaf):
        heap[hole] = heap[(hole - 1) // 2]
        hole = (hole - 1) // 2
    heap[hole] = leaf


cdef inline Leaf pop_leaf(Leaf* heap, Py_ssize_t size) noexcept nogil:
    """Take the top from a heap of `size` leaves."""
    cdef Leaf top = heap[0]
    cdef Py_ssize_t hole = 0, child = 1, last = size - 1
    while child < last:
        if child + 1 < last and not yields_to(heap + child + 1, heap + child):
            child += 1
        heap[hole] = heap[child]
        hole, child = child, 2 * child + 1
    sift_up(heap, hole, heap[last])
    return top
