"""For many rows: copy a tree into 16-byte nodes that need no checks and no branches."""
from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy, memset

from ..base.memory cimport reserve
from .stored cimport (
    SET_SIZE, SET_WORDS, Fork, fork_at, is_exception, is_sound, larger_child, left_set,
    missing_go_right, size_of, value_t,
)

cdef enum:
    SET_STRIDE = SET_WORDS + 2  # the node, the bits, and a zero word for all other values
    SMALL_TREE = 15  # nodes
    LOW_TREE = 127
    MOST_SCANNED = 256

cdef double[2] SIGNS = [1, -1]

# The walk is compiled with sets of categories, and for char, without.
ctypedef fused set_t:
    uint32_t
    char

cdef struct Place:
    uint32_t index  # 0 until the node is reached
    uint32_t depth  # below the scanned cuts


cdef inline double nan_with(uint32_t payload) noexcept nogil:
    cdef uint64_t bits = <uint64_t>0x7FF8 << 48 | payload
    cdef double value
    memcpy(&value, &bits, 8)
    return value


cdef inline uint32_t payload_of(const Step* step) noexcept nogil:
    cdef uint64_t bits
    memcpy(&bits, &step.threshold, 8)
    return <uint32_t>bits


cdef inline double negated_limit(double threshold) noexcept nogil:
    """A number fails value <= threshold exactly when -value <= this."""
    cdef int64_t bits
    if not threshold < INFINITY:
        return nan_with(0) if threshold == INFINITY else INFINITY
    threshold += 0.0
    memcpy(&bits, &threshold, 8)
    bits += 1 | bits >> 63
    memcpy(&threshold, &bits, 8)
    return -threshold


cdef inline Py_ssize_t room_for_scanned(const Stored* tree) noexcept nogil:
    return min(tree.n_nodes // 4 * 2 + 2, <Py_ssize_t>MOST_SCANNED)  # even, for alignment


cdef Py_ssize_t packed_size(const Stored* tree, const Rows* rows) noexcept nogil:
    cdef Py_ssize_t n_sets = 0 if rows.n_categories == NULL else tree.n_nodes // 2 + 1
    return (tree.n_nodes + 1) * sizeof(Step) + (room_for_scanned(tree) + n_sets * SET_STRIDE) * 4


cdef bint suits_scan(const Stored* tree, const Rows* rows) noexcept nogil:
    """A low tree does, and one in which most rows stay together for several cuts."""
    cdef Py_ssize_t node = 0, _
    if tree.n_nodes <= LOW_TREE:
        return True
    for _ in range(4):
        if not is_sound(tree, node, rows):
            return False
        node = larger_child(tree, node)
    return size_of(tree, node) >= size_of(tree, 0) // 2


cdef inline uint32_t claim_slot(Rows* rows, Py_ssize_t feature) noexcept nogil:
    if rows.slots == NULL:
        return feature
    if rows.slots[feature] == 0:
        rows.n_slots += 1
        rows.slots[feature] = rows.n_slots
    return rows.slots[feature]


cdef int pack(
    const Stored* tree, Rows* rows, bint may_scan, char* memory, Buffer* scratch, Packed* packed
) except -1 nogil:
    """Return 0 if the tree is damaged. The root is step 1."""
    cdef Place* places = <Place*>reserve(scratch, tree.n_nodes * sizeof(Place))
    cdef Step* step
    cdef const Fork* fork
    cdef Place place
    cdef uint32_t slot, n_steps = 2, n_words = SET_STRIDE
    cdef Py_ssize_t node, first, second
    # The share of training rows that reached a cut foretells whether scanning it pays.
    cdef Py_ssize_t least_scanned = size_of(tree, 0) // 8 if tree.n_nodes > SMALL_TREE else 0
    cdef uint32_t* scanned = <uint32_t*>(<Step*>memory + tree.n_nodes + 1)
    cdef bint flipped, is_categorical
    packed[0] = Packed(tree, <Step*>memory, scanned + room_for_scanned(tree), scanned, 0, 0)
    if rows.n_categories != NULL:
        memset(packed.sets, 0, SET_STRIDE * 4)
    may_scan = may_scan and suits_scan(tree, rows)
    memset(places, 0, tree.n_nodes * sizeof(Place))
    places[0].index = 1
    for node in range(tree.n_nodes):
        place, fork = places[node], fork_at(tree, node)
        step = packed.steps + place.index
        if fork.children[0] == -1 or place.index == 0:
            step[0] = Step(nan_with(node), 0, place.index - 1)
            packed.depth = max(packed.depth, place.depth)
            continue
        flipped = not missing_go_right(tree, node)
        first, second = fork.children[flipped], fork.children[not flipped]
        if not is_sound(tree, node, rows) or first == second or (
            places[first].index | places[second].index
        ):
            return 0
        is_categorical = rows.n_categories != NULL and rows.n_categories[fork.feature] >= 0
        if (
            may_scan and place.depth == 0 and size_of(tree, node) >= least_scanned
            and not is_categorical and packed.n_scanned < MOST_SCANNED
        ):
            scanned[packed.n_scanned] = place.index
            packed.n_scanned += 1
        else:
            place.depth += 1
        places[first] = Place(n_steps, place.depth)
        places[second] = Place(n_steps + 1, place.depth)
        slot = claim_slot(rows, fork.feature)
        step[0] = Step(fork.threshold, 4 * slot + flipped, n_steps)
        n_steps += 2
        if is_categorical:
            write_set(tree, node, rows.n_categories[fork.feature], packed.sets + n_words)
            step.threshold, step.feature = nan_with(n_words), 4 * slot + 2
            n_words += SET_STRIDE
        else:
            step.threshold = negated_limit(fork.threshold) if flipped else fork.threshold
    return 1


cdef void write_set(
    const Stored* tree, Py_ssize_t node, int64_t n_categories, uint32_t* words
) noexcept nogil:
    cdef uint32_t inverted = <uint32_t>(missing_go_right(tree, node) - 1)
    cdef int64_t k, n_known
    words[0], words[SET_WORDS + 1] = node, 0
    for k in range(SET_WORDS):
        n_known = min(max(n_categories - 32 * k, 0), 32)
        words[k + 1] = (left_set(tree, node)[k] ^ inverted) & ((<uint64_t>1 << n_known) - 1)


cdef inline uint32_t low_code(double value) noexcept nogil:
    """The value as a code below SET_SIZE, or SET_SIZE if it is NaN or out of that range.

    On the bits, as comparing floats compiles to branches.
    """
    cdef uint64_t bits, limit, sign = <uint64_t>1 << 63
    cdef double size = SET_SIZE
    memcpy(&bits, &value, 8)
    memcpy(&limit, &size, 8)
    bits = min(bits & ~sign, limit) | bits & sign
    memcpy(&value, &bits, 8)
    return min(<uint32_t><int>value, <uint32_t>SET_SIZE)


cdef inline uint32_t descend(
    const Packed* tree, const Step* step, const value_t* row, Py_ssize_t stride, const set_t* sets
) noexcept nogil:
    cdef double value = (<const value_t*>(<const char*>row + (step.feature >> 2) * stride))[0]
    cdef uint32_t child = next_step(step, value, SIGNS[step.feature & 1])
    cdef const uint32_t* words
    cdef uint32_t code
    if set_t is uint32_t:
        words = sets + (payload_of(step) & -<int>(step.feature >> 1 & 1))
        code = low_code(value)
        child -= words[1 + (code >> 5)] >> (code & 31) & 1
        if tree.stored.n_exceptions and (words != sets) & (value >= SET_SIZE):
            child -= is_exception(tree.stored, words[0], value)
    return child


cdef inline void walk(
    const Packed* tree, const value_t* data, const Rows* rows, Py_ssize_t n, const uint32_t* top,
    int32_t* leaves, const set_t* sets,
) noexcept nogil:
    """Take all rows one step at a time, so that no load waits for another."""
    cdef uint32_t at[LANES]
    cdef const char* row_of[LANES]
    cdef uint32_t lane_of[LANES]
    cdef const Step* steps = tree.steps
    cdef Py_ssize_t i, n_left, depth = 0, stride = rows.column_stride, row_stride = rows.row_stride
    cdef uint32_t index, lane
    if tree.n_scanned:
        n_left = 0
        for i in range(n):
            index = top[i]
            leaves[i] = payload_of(steps + index)
            at[n_left], lane_of[n_left] = index, i
            row_of[n_left] = <const char*>data + i * row_stride
            n_left += steps[index].first > index
        n = n_left
    else:
        depth = 1
        for i in range(n):
            row_of[i], lane_of[i] = <const char*>data + i * row_stride, i
            at[i] = descend(tree, steps + 1, <const value_t*>row_of[i], stride, sets)
    while n and depth < tree.depth:
        depth += 1
        for i in range(n):
            at[i] = descend(tree, steps + at[i], <const value_t*>row_of[i], stride, sets)
        if depth % 4 == 0 and (depth > 4 or tree.n_scanned) and depth + 1 < tree.depth:
            n_left = 0
            for i in range(n):
                index, lane = at[i], lane_of[i]
                leaves[lane] = payload_of(steps + index)
                at[n_left], row_of[n_left], lane_of[n_left] = index, row_of[i], lane
                n_left += steps[index].first > index
            n = n_left
    for i in range(n):
        leaves[lane_of[i]] = payload_of(steps + at[i])


cdef void walk_packed(
    const Packed* tree, const Rows* rows, bint is_float32, Py_ssize_t n, const uint32_t* top,
    int32_t* leaves,
) noexcept nogil:
    """Find the stored leaves of the first `n` rows, at most LANES. `top` is from `scan_top`."""
    cdef Py_ssize_t i
    if tree.n_scanned and tree.depth == 0:
        for i in range(n):
            leaves[i] = payload_of(tree.steps + top[i])
    elif is_float32:
        walk_any(tree, <const float*>rows.data, rows, n, top, leaves)
    else:
        walk_any(tree, <const double*>rows.data, rows, n, top, leaves)


cdef void walk_any(
    const Packed* tree, const value_t* data, const Rows* rows, Py_ssize_t n, const uint32_t* top,
    int32_t* leaves,
) noexcept nogil:
    if rows.n_categories == NULL:
        walk(tree, data, rows, n, top, leaves, <const char*>NULL)
    else:
        walk(tree, data, rows, n, top, leaves, <const uint32_t*>tree.sets)
