"""Read a block of rows by feature: as lists of stored entries, or as dense copies."""
from libc.string cimport memset

from ..base.memory cimport reserve
from .job cimport COLUMNS, COPIES, ENTRIES, IN_USE, add_entry, count_steps, feature_at, zeros
from .nodes cimport FLOAT32, FLOAT64, read_cell, value_t
from .output cimport CACHE_LINE

cdef enum:
    TILE_ROWS = 16  # Dense rows are copied this many at a time, so that X is read only once.


cdef inline int note_in_use(Job* job, Block* block, Py_ssize_t feature) except -1 nogil:
    """Only these columns are reset, so a block costs the same however many features X has."""
    block.n_in_use += 1
    cdef void* in_use = reserve(job.memory + IN_USE, block.n_in_use * sizeof(Column*))
    (<Column**>in_use)[block.n_in_use - 1] = block.columns + feature
    return 0


cdef int load_block(Job* job, Block* block, Py_ssize_t start, Py_ssize_t n_rows) except -1 nogil:
    """`block` is the previous one, or all zeros."""
    cdef Py_ssize_t i
    for i in range(block.n_in_use):
        (<Column**>job.memory[IN_USE].data)[i][0] = Column(0, 0, 0)
    cdef void* columns = zeros(job.memory + COLUMNS, job.rows.n_features, sizeof(Column))
    block[0] = Block(start, n_rows, <Column*>columns, NULL, 0, 0, FLOAT32, job.rows)
    if job.rows.precision == FLOAT64:
        block.precision = FLOAT64
    if job.sparse.starts == NULL:
        block.dense.data += start * job.rows.row_stride
        return 0
    block.dense.data = NULL
    return sort_entries(job, block)


cdef int sort_entries(Job* job, Block* block) except -1 nogil:
    """A counting sort by feature. It keeps the order of rows, so repeated entries meet."""
    cdef Py_ssize_t i, row, feature, n = 0
    cdef Column* column
    cdef Entry* end
    starts = job.sparse.starts + block.start
    for i in range(starts[0], starts[block.n_rows]):
        feature = feature_at(job, i)
        if block.columns[feature].n_entries == 0:
            note_in_use(job, block, feature)
        block.columns[feature].n_entries += 1
    for i in range(block.n_in_use):
        column = (<Column**>job.memory[IN_USE].data)[i]
        column.start, column.n_entries, n = n, 0, n + column.n_entries
    cdef Entry* entries = <Entry*>reserve(job.memory + ENTRIES, n * sizeof(Entry))
    for row in range(block.n_rows):
        for i in range(starts[row], starts[row + 1]):
            column = block.columns + feature_at(job, i)
            end = entries + column.start + column.n_entries
            if column.n_entries and (end - 1).row == row:
                add_entry(job, i, &(end - 1).value)
            else:
                end[0] = Entry(0, row)
                add_entry(job, i, &end.value)
                column.n_entries += 1
    block.entries = entries
    return count_steps(job, n)


cdef inline Py_ssize_t column_bytes(const Block* block) noexcept nogil:
    """The padding keeps the columns out of each other's sets in the cache."""
    return block.n_rows * cell_bytes(block) // CACHE_LINE * CACHE_LINE + CACHE_LINE


cdef inline Py_ssize_t cell_bytes(const Block* block) noexcept nogil:
    return 4 if block.precision == FLOAT32 else 8


cdef int copy_all_columns(Job* job, Block* block) except -1 nogil:
    """A split reads one feature of many rows, and as a column those stay in the cache."""
    cdef Py_ssize_t feature, start = 0, end, size = column_bytes(block)
    cdef char* copies = <char*>reserve(job.memory + COPIES, job.rows.n_features * size)
    while start < block.n_rows:
        end = min(start + TILE_ROWS, block.n_rows) if job.sparse.starts == NULL else block.n_rows
        for feature in range(job.rows.n_features):
            copy_column(job, block, feature, start, end, copies + feature * size)
        start = end
    for feature in range(job.rows.n_features):
        number_copy(job, block, feature)
    block.dense.data, block.dense.precision = copies, block.precision
    block.dense.row_stride, block.dense.feature_stride = cell_bytes(block), size
    return 0


cdef const char* dense_column(Job* job, Block* block, Py_ssize_t feature) except NULL nogil:
    """Copy the feature's values on first use. The address holds until the next call."""
    cdef Column* column = block.columns + feature
    cdef Py_ssize_t size = column_bytes(block)
    cdef char* copies
    if column.copy == 0:
        number_copy(job, block, feature)
        copies = <char*>reserve(job.memory + COPIES, block.n_copies * size)
        copy_column(job, block, feature, 0, block.n_rows, copies + (column.copy - 1) * size)
    return <char*>job.memory[COPIES].data + (column.copy - 1) * size


cdef inline int number_copy(Job* job, Block* block, Py_ssize_t feature) except -1 nogil:
    if block.columns[feature].n_entries == 0:
        note_in_use(job, block, feature)
    block.columns[feature].copy = block.n_copies = block.n_copies + 1
    return count_steps(job, block.n_rows)


cdef inline void copy_column(
    const Job* job, const Block* block, Py_ssize_t feature, Py_ssize_t start, Py_ssize_t end,
    char* copy,
) noexcept nogil:
    """Copy these rows of the block. If X is sparse, they must be all of them."""
    if block.precision == FLOAT32:
        copy_values(job, block, feature, start, end, <float*>copy)
    else:
        copy_values(job, block, feature, start, end, <double*>copy)


cdef inline void copy_values(
    const Job* job, const Block* block, Py_ssize_t feature, Py_ssize_t start, Py_ssize_t end,
    value_t* copy,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef Column column = block.columns[feature]
    rows = job.rows
    if job.sparse.starts == NULL:
        rows.data += block.start * rows.row_stride + feature * rows.feature_stride
        for i in range(start, end):
            copy[i] = <value_t>read_cell(rows.data + i * rows.row_stride, rows.precision)
    else:
        memset(copy, 0, block.n_rows * sizeof(value_t))
        for i in range(column.start, column.start + column.n_entries):
            copy[block.entries[i].row] = <value_t>block.entries[i].value
