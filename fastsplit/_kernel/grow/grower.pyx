"""Grow a tree, depth first or best first, without recursion."""
cimport cython
from libc.math cimport INFINITY, NAN
from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from .children cimport make_children
from ..search.feeds.categories cimport list_exceptions
from ..criteria.classes cimport weigh_classes
from ..ranking.column cimport Column, value_of
from ..base.types cimport SKLEARN, Cut, Node, Record, make_key, rank_of, slot_of
from .compaction cimport compact_if_sparse, leave_copies_before
from ..criteria.node cimport cost_in_scale, describe, impurity_of, write_value
from .heap cimport Bud, pop_bud, sift_up
from ..base.arrays cimport give_away
from ..base.memory cimport address_of, reserve
from ..criteria.sklearn_formulas cimport sklearn_improvement
from .partition cimport partition, root_node
from ..search.splitter cimport find_cut
from ..base.state cimport DEFERRED, EXCEPTIONS, PENDING, RECORDS, VALUES, State
from ..search.feeds.histogram cimport release_totals

import numpy as np

RECORD = np.dtype(
    [
        ("left_child", np.intp),
        ("right_child", np.intp),
        ("feature", np.intp),
        ("threshold", np.float64),
        ("impurity", np.float64),
        ("n_node_samples", np.intp),
        ("weighted_n_node_samples", np.float64),
        ("cost", np.float64),
        ("missing_go_to_left", np.uint8),
    ],
    align=True,
)

cdef double EPSILON = 2.0 ** -52


@cython.final
@cython.auto_pickle(False)
cdef class Grower(State):
    cdef Py_ssize_t min_split, max_leaves, n_nodes, n_deferred, deepest
    cdef double min_decrease, root_scale

    def __cinit__(self, table, targets, rules, *_, **__):
        self.min_split = max(rules.min_samples_split, 2 * self.min_leaf)
        self.max_leaves = rules.max_leaf_nodes
        self.min_decrease = rules.min_impurity_decrease
        self.places_absent = rules.places_absent_categories
        self.depth_first = self.max_leaves == 0

    def grow(self, Py_ssize_t defer_below=0):
        """Grow the tree. Return the ids of the nodes left as leaves for `grow_deferred`:
        depth first, those of fewer than `defer_below` rows.
        """
        with nogil:
            if self.depth_first:
                grow_depth_first(self, root_node(self), defer_below)
            else:
                grow_best_first(self)
        cdef const Node* deferred = <const Node*>self.scratch[<int>DEFERRED].data
        return [deferred[i].parent for i in range(self.n_deferred)]

    def grow_deferred(self, Grower sibling not None, Py_ssize_t index):
        cdef Node node = (<const Node*>sibling.scratch[<int>DEFERRED].data)[index]
        node.parent = -1
        node.n_constant = 0
        self.root_scale = sibling.root_scale
        with nogil:
            grow_depth_first(self, node, 0)

    def take(self):
        """Give up what was grown: (records, upper values, node values, exceptions, depth).

        A record's threshold is the value below its cut. The value above is NaN for
        missing-against-the-rest. Both are -2 in a leaf and -inf for a categorical cut.
        """
        cdef Py_ssize_t n = self.n_nodes
        upper = np.empty(n)
        cdef double* upper_data = <double*>address_of(upper)
        with nogil:
            look_up_values(self, upper_data)
        grown = (
            give_away(&self.scratch[<int>RECORDS], n, RECORD),
            upper,
            give_away(&self.scratch[<int>VALUES], n * self.class_capacity, np.float64).reshape(
                n, self.n_outputs, self.n_labels
            ),
            give_away(&self.scratch[<int>EXCEPTIONS], self.n_exceptions, np.int64),
            self.deepest,
        )
        self.n_nodes = self.n_exceptions = 0
        return grown

    def label_rows(self, nodes, int32_t[::1] leaves):
        """Write the leaf of each row that has weight, given the records of the whole tree."""
        cdef const Record* record = <const Record*>address_of(nodes)
        cdef Py_ssize_t[::1] starts = np.zeros(len(nodes), np.intp)
        cdef const uint32_t* rows
        cdef Py_ssize_t node, i
        with nogil:
            for node in range(starts.shape[0]):
                rows = self.rows + starts[node]
                if record[node].left < 0:
                    for i in range(record[node].n_rows):
                        leaves[rows[i]] = node
                else:
                    starts[record[node].left] = starts[node]
                    starts[record[node].right] = starts[node] + record[record[node].left].n_rows


cdef inline Record* record_of(Grower g, Py_ssize_t node_id) noexcept nogil:
    return <Record*>g.scratch[<int>RECORDS].data + node_id


cdef void look_up_values(Grower g, double* upper) noexcept nogil:
    """Done last, and for cuts apart from leaves, so that the cache misses overlap."""
    cdef Py_ssize_t cuts[256]
    cdef Record* record
    cdef const Column* column
    cdef uint64_t ranks
    cdef Py_ssize_t i, n_cuts, node = 0
    while node < g.n_nodes:
        n_cuts = 0
        while node < g.n_nodes and n_cuts < 256:
            upper[node] = -2
            cuts[n_cuts] = node
            n_cuts += record_of(g, node).feature >= 0
            node += 1
        for i in range(n_cuts):
            record = record_of(g, cuts[i])
            column = g.data.columns + record.feature
            memcpy(&ranks, &record.threshold, 8)
            if record.left < 0:  # best-first growth never came back to it
                record.feature, record.threshold, record.missing_left = -2, -2, False
            elif column.categorical:
                record.threshold = upper[cuts[i]] = -INFINITY
            else:
                record.threshold = value_of(column, rank_of(ranks))
                upper[cuts[i]] = (
                    NAN if rank_of(ranks) == slot_of(ranks) else value_of(column, slot_of(ranks))
                )


cdef Py_ssize_t add_leaf(Grower g, Node* node) except -1 nogil:
    """Describe the node, and append it to the tree."""
    cdef Py_ssize_t node_id = g.n_nodes
    cdef Record* record
    cdef double* values = <double*>reserve(
        &g.scratch[<int>VALUES], (node_id + 1) * g.class_capacity * sizeof(double)
    )
    reserve(&g.scratch[<int>RECORDS], (node_id + 1) * sizeof(Record))
    describe(g, node)
    write_value(g, values + node_id * g.class_capacity)
    if node.depth == 0:
        g.root_scale = g.y_scale
    g.deepest = max(g.deepest, node.depth)
    g.n_nodes += 1
    record = record_of(g, node_id)
    memset(record, 0, sizeof(Record))
    record.left = record.right = -1
    record.feature, record.threshold = -2, -2
    record.impurity, record.n_rows, record.weight = g.impurity, g.n, g.weight
    record.cost = cost_in_scale(g, g.cost, g.root_scale)
    if node.parent >= 0 and node.is_left:
        record_of(g, node.parent).left = node_id
    elif node.parent >= 0:
        record_of(g, node.parent).right = node_id
    return node_id


cdef inline bint may_split(Grower g, const Node* node) noexcept nogil:
    return not g.is_pure and (
        node.depth < g.max_depth and g.n >= g.min_split and g.weight >= 2 * g.min_leaf_weight
    )


cdef int split(Grower g, Node* node, Bud* bud) except -1 nogil:
    """Search the node that was just added. Its record stays a leaf until a child is added."""
    cdef Record* record = record_of(g, bud.node_id)
    cdef Cut cut
    cdef Py_ssize_t n_left
    cdef uint64_t ranks
    bud.can_split = may_split(g, node) and find_cut(g, node, &cut)
    if bud.can_split:
        n_left = partition(g, node, &cut)
        bud.can_split = gains_enough(g, &cut, n_left, &bud.priority)
    if bud.can_split:
        ranks = make_key(cut.lower, cut.upper)
        memcpy(&record.threshold, &ranks, 8)
        record.feature, record.missing_left = cut.feature, cut.missing_left
        if g.data.columns[cut.feature].categorical:
            list_exceptions(g, &cut, bud.node_id)
        make_children(g, node, &cut, n_left, &bud.left, &bud.right)
        bud.left.parent = bud.right.parent = bud.node_id
    else:
        bud.priority = 0
    if node.totals != NULL:
        release_totals(g, node)
    return bud.can_split


cdef bint gains_enough(
    Grower g, const Cut* cut, Py_ssize_t n_left, double* priority
) noexcept nogil:
    cdef double gain = max(cut.gain * g.gain_unit, 0.0), slack = g.slack * g.gain_unit
    cdef double* left = g.class_scratch
    cdef double* right = left + g.n_classes
    cdef double left_weight = 0
    cdef Py_ssize_t i
    if g.depth_first and g.min_decrease == 0 and gain > slack:
        return True
    if g.judged and g.tie_rule == SKLEARN:
        weigh_classes(g, n_left, left)
        for i in range(g.n_classes):
            right[i] = g.class_weights[i] - left[i]
            left_weight += left[i] if i < g.output_starts[1] else 0
        priority[0] = sklearn_improvement(g, left, right, left_weight)
        return priority[0] + EPSILON >= g.min_decrease
    # Keep 36 bits of the gain, so that rounding does not order equal ones.
    priority[0] = cost_in_scale(g, gain, g.root_scale) if gain > slack else 0
    priority[0] = priority[0] * (1 + 2.0 ** 17) - (priority[0] * (1 + 2.0 ** 17) - priority[0])
    return impurity_of(g, gain + slack, g.total_weight) >= g.min_decrease


cdef int grow_depth_first(Grower g, Node node, Py_ssize_t defer_below) except -1 nogil:
    cdef Py_ssize_t n_pending = 0
    cdef Node* pending
    cdef Bud bud
    g.may_presort = defer_below == 0
    if defer_below == 0:
        # Pages that stay unused cost nothing, whereas growing leaves copies behind.
        reserve(&g.scratch[<int>RECORDS], sizeof(Record) * min(
            2 * (node.end - node.start), <Py_ssize_t>2 << min(g.max_depth - node.depth, 19)
        ))
    while True:
        if g.n_copies:
            leave_copies_before(g, node.start)
        if defer_below == 0:
            compact_if_sparse(g, &node)
        bud.node_id = add_leaf(g, &node)
        if g.n < defer_below and may_split(g, &node):
            release_totals(g, &node)
            node.parent = bud.node_id
            pending = <Node*>reserve(&g.scratch[<int>DEFERRED], (g.n_deferred + 1) * sizeof(Node))
            pending[g.n_deferred] = node
            g.n_deferred += 1
        elif split(g, &node, &bud):
            pending = <Node*>reserve(&g.scratch[<int>PENDING], (n_pending + 1) * sizeof(Node))
            pending[n_pending] = bud.right
            n_pending += 1
            node = bud.left
            continue
        if n_pending == 0:
            leave_copies_before(g, g.n_rows)
            return 0
        n_pending -= 1
        node = (<Node*>g.scratch[<int>PENDING].data)[n_pending]


cdef int grow_best_first(Grower g) except -1 nogil:
    cdef Node root = root_node(g)
    cdef Py_ssize_t size = 1, n_leaves = 1
    cdef Bud bud
    add_bud(g, &root, 0)
    while size > 0 and n_leaves < g.max_leaves:
        bud = pop_bud(<Bud*>g.scratch[<int>PENDING].data, size)
        size -= 1
        if bud.can_split:
            n_leaves += 1
            if n_leaves == g.max_leaves:
                g.max_depth = 0  # the last two leaves need no search
            add_bud(g, &bud.left, size)
            add_bud(g, &bud.right, size + 1)
            size += 2
    return 0


cdef int add_bud(Grower g, Node* node, Py_ssize_t size) except -1 nogil:
    cdef Bud bud
    bud.node_id = add_leaf(g, node)
    bud.age = 0 if g.tie_rule == SKLEARN else -bud.node_id
    split(g, node, &bud)
    sift_up(<Bud*>reserve(&g.scratch[<int>PENDING], (size + 1) * sizeof(Bud)), size, bud)
    return 0
