"""For many rows: copy a tree into 16-byte nodes that need no checks and no branches."""
from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy, memset

from ..base.memory cimport reserve
from .nodes cimport (
    LEAF, SET_SIZE, SET_WORDS, Node, node_at, is_categorical, is_exception, is_valid_split,
    larger_child, left_set, missing_go_right, n_samples, value_t,
)

cdef enum:
    SET_STRIDE = SET_WORDS + 2  # the original node, the bits, and a zero word for other values
    TINY_TREE = 15  # every split is scanned in a tree with at most this many nodes
    SMALL_TREE = 127  # a tree with more nodes than this is scanned only if it is lopsided
    LOPSIDED_DEPTH = 4  # it is if half of its rows are still together after this many splits
    SCANNED_SHARE = 8  # a split is scanned if one training row in this many reached it
    MOST_SCANNED = 256
    DROP_INTERVAL = 4  # levels of a walk after which the rows that are at leaves are dropped

cdef double[2] SIGNS = [1, -1]

# The walk is compiled twice: uint32_t is for trees with categorical splits, and char for others.
ctypedef fused set_t:
    uint32_t
    char

cdef struct Place:
    uint32_t index  # of a node in the packed tree; 0 until its parent is packed
    uint32_t depth  # below the scanned splits


cdef inline double nan_with(uint32_t payload) noexcept nogil:
    cdef uint64_t bits = <uint64_t>0x7FF8 << 48 | payload  # a quiet NaN
    cdef double value
    memcpy(&value, &bits, 8)
    return value


cdef inline uint32_t payload_of(const PackedNode* node) noexcept nogil:
    cdef uint64_t bits
    memcpy(&bits, &node.threshold, 8)
    return <uint32_t>bits


cdef inline double negated_limit(double threshold) noexcept nogil:
    """The limit for which `-value <= limit` exactly when a number exceeds `threshold`."""
    cdef int64_t bits
    if not threshold < INFINITY:
        return nan_with(0) if threshold == INFINITY else INFINITY
    threshold += 0.0  # turns -0.0 into 0.0
    memcpy(&bits, &threshold, 8)
    bits += 1 | bits >> 63  # the next larger float
    memcpy(&threshold, &bits, 8)
    return -threshold


cdef inline Py_ssize_t room_for_scanned(const Tree* tree) noexcept nogil:
    return min(tree.n_nodes // 4 * 2 + 2, <Py_ssize_t>MOST_SCANNED)  # even, for alignment


cdef Py_ssize_t packed_size(const Tree* tree, const Rows* rows) noexcept nogil:
    cdef Py_ssize_t n_sets = 0 if rows.n_categories == NULL else tree.n_nodes // 2 + 1
    cdef Py_ssize_t n_words = room_for_scanned(tree) + n_sets * SET_STRIDE
    return (tree.n_nodes + 1) * sizeof(PackedNode) + n_words * sizeof(uint32_t)


cdef bint suits_scan(const Tree* tree, const Rows* rows) noexcept nogil:
    cdef Py_ssize_t node = 0, _
    if tree.n_nodes <= SMALL_TREE:
        return True
    for _ in range(LOPSIDED_DEPTH):
        if not is_valid_split(tree, node, rows):
            return False
        node = larger_child(tree, node)
    return n_samples(tree, node) >= n_samples(tree, 0) // 2


cdef inline uint32_t column_for(Rows* rows, Py_ssize_t feature) noexcept nogil:
    if rows.columns == NULL:
        return feature
    if rows.columns[feature] == 0:
        rows.n_columns += 1
        rows.columns[feature] = rows.n_columns
    return rows.columns[feature]


cdef int pack(
    const Tree* tree, Rows* rows, bint may_scan, char* memory, Buffer* scratch, PackedTree* packed
) except -1 nogil:
    """Return 0 if the tree is damaged."""
    cdef Place* places = <Place*>reserve(scratch, tree.n_nodes * sizeof(Place))
    cdef PackedNode* copy
    cdef const Node* split
    cdef Place place
    cdef uint32_t column, n_packed = ROOT + 1, n_words = SET_STRIDE
    cdef Py_ssize_t node, first, second
    cdef Py_ssize_t fewest = n_samples(tree, 0) // SCANNED_SHARE * (tree.n_nodes > TINY_TREE)
    cdef uint32_t* scanned = <uint32_t*>(<PackedNode*>memory + tree.n_nodes + 1)
    cdef bint flipped, has_set
    cdef uint32_t* sets = scanned + room_for_scanned(tree)
    packed[0] = PackedTree(tree, <PackedNode*>memory, sets, scanned, 0, 0)
    if rows.n_categories != NULL:
        memset(packed.sets, 0, SET_STRIDE * 4)
    may_scan = may_scan and suits_scan(tree, rows)
    memset(places, 0, tree.n_nodes * sizeof(Place))
    places[0].index = ROOT
    for node in range(tree.n_nodes):
        place, split = places[node], node_at(tree, node)
        copy = packed.nodes + place.index
        if split.children[0] == LEAF or place.index == 0:
            copy[0] = PackedNode(nan_with(node), 0, place.index - 1)
            packed.depth = max(packed.depth, place.depth)
            continue
        flipped = not missing_go_right(tree, node)
        first, second = split.children[flipped], split.children[not flipped]
        if not is_valid_split(tree, node, rows) or first == second or (
            places[first].index | places[second].index
        ):
            return 0
        has_set = is_categorical(rows, split.feature)
        if (
            may_scan and place.depth == 0 and n_samples(tree, node) >= fewest
            and not has_set and packed.n_scanned < MOST_SCANNED
        ):
            scanned[packed.n_scanned] = place.index
            packed.n_scanned += 1
        else:
            place.depth += 1
        places[first] = Place(n_packed, place.depth)
        places[second] = Place(n_packed + 1, place.depth)
        column = column_for(rows, split.feature)
        copy[0] = PackedNode(split.threshold, column << FLAG_BITS | NEGATED * flipped, n_packed)
        n_packed += 2
        if has_set:
            write_set(tree, node, rows.n_categories[split.feature], packed.sets + n_words)
            copy.threshold, copy.feature = nan_with(n_words), column << FLAG_BITS | CATEGORICAL
            n_words += SET_STRIDE
        else:
            copy.threshold = negated_limit(split.threshold) if flipped else split.threshold
    return 1


cdef void write_set(
    const Tree* tree, Py_ssize_t node, int64_t n_categories, uint32_t* words
) noexcept nogil:
    cdef uint32_t inverted = <uint32_t>(missing_go_right(tree, node) - 1)
    cdef int64_t k, n_known
    words[0], words[SET_WORDS + 1] = node, 0
    for k in range(SET_WORDS):
        n_known = min(max(n_categories - 32 * k, 0), 32)
        words[k + 1] = (left_set(tree, node)[k] ^ inverted) & ((<uint64_t>1 << n_known) - 1)


cdef inline uint32_t low_code(double value) noexcept nogil:
    """The value as a code below SET_SIZE, or SET_SIZE if it is NaN or out of that range.

    This works on the bits, because comparisons of floats would compile to branches.
    """
    cdef uint64_t bits, limit, sign = <uint64_t>1 << 63
    cdef double size = SET_SIZE
    memcpy(&bits, &value, 8)
    memcpy(&limit, &size, 8)
    bits = min(bits & ~sign, limit) | bits & sign
    memcpy(&value, &bits, 8)
    return min(<uint32_t><int>value, <uint32_t>SET_SIZE)


cdef inline uint32_t descend(
    const PackedTree* tree, const PackedNode* node, const value_t* row, Py_ssize_t stride,
    const set_t* sets,
) noexcept nogil:
    cdef const char* cell = <const char*>row + (node.feature >> FLAG_BITS) * stride
    cdef double value = (<const value_t*>cell)[0]
    cdef uint32_t child = child_for(node, value, SIGNS[node.feature & NEGATED])
    cdef const uint32_t* words
    cdef uint32_t code
    if set_t is uint32_t:
        words = sets + (payload_of(node) & -<int>(node.feature & CATEGORICAL != 0))
        code = low_code(value)
        child -= words[1 + (code >> 5)] >> (code & 31) & 1
        if tree.original.n_exceptions and (words != sets) & (value >= SET_SIZE):
            child -= is_exception(tree.original, words[0], value)
    return child


cdef inline void walk(
    const PackedTree* tree, const value_t* data, const Rows* rows, Py_ssize_t n,
    const uint32_t* top, int32_t* leaves, const set_t* sets,
) noexcept nogil:
    """Move all rows down one level at a time, so that no load from memory waits for another."""
    cdef uint32_t at[BATCH]
    cdef const char* row_of[BATCH]
    cdef uint32_t row_index[BATCH]
    cdef const PackedNode* nodes = tree.nodes
    cdef Py_ssize_t i, n_left, depth = 0, stride = rows.feature_stride, row_stride = rows.row_stride
    cdef Py_ssize_t first_drop = DROP_INTERVAL if tree.n_scanned else 2 * DROP_INTERVAL
    cdef uint32_t index, row
    if tree.n_scanned:
        n_left = 0
        for i in range(n):
            index = top[i]
            leaves[i] = payload_of(nodes + index)
            at[n_left], row_index[n_left] = index, i
            row_of[n_left] = <const char*>data + i * row_stride
            n_left += nodes[index].first > index
        n = n_left
    else:
        depth = 1
        for i in range(n):
            row_of[i], row_index[i] = <const char*>data + i * row_stride, i
            at[i] = descend(tree, nodes + ROOT, <const value_t*>row_of[i], stride, sets)
    while n and depth < tree.depth:
        depth += 1
        for i in range(n):
            at[i] = descend(tree, nodes + at[i], <const value_t*>row_of[i], stride, sets)
        if depth % DROP_INTERVAL == 0 and first_drop <= depth < tree.depth - 1:
            n_left = 0
            for i in range(n):
                index, row = at[i], row_index[i]
                leaves[row] = payload_of(nodes + index)
                at[n_left], row_of[n_left], row_index[n_left] = index, row_of[i], row
                n_left += nodes[index].first > index
            n = n_left
    for i in range(n):
        leaves[row_index[i]] = payload_of(nodes + at[i])


cdef void walk_packed(
    const PackedTree* tree, const Rows* rows, bint is_float32, Py_ssize_t n, const uint32_t* top,
    int32_t* leaves,
) noexcept nogil:
    """Find the original leaves of the first `n` rows, at most BATCH. `top` is from `scan_top`."""
    cdef Py_ssize_t i
    if tree.n_scanned and tree.depth == 0:
        for i in range(n):
            leaves[i] = payload_of(tree.nodes + top[i])
    elif is_float32:
        walk_any(tree, <const float*>rows.data, rows, n, top, leaves)
    else:
        walk_any(tree, <const double*>rows.data, rows, n, top, leaves)


cdef void walk_any(
    const PackedTree* tree, const value_t* data, const Rows* rows, Py_ssize_t n,
    const uint32_t* top, int32_t* leaves,
) noexcept nogil:
    if rows.n_categories == NULL:
        walk(tree, data, rows, n, top, leaves, <const char*>NULL)
    else:
        walk(tree, data, rows, n, top, leaves, <const uint32_t*>tree.sets)
