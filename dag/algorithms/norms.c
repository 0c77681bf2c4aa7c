/* A matrix norm is computed as the vector y of row or column norms, followed by a norm of y. The
   tasks partition the matrix by its stored columns. */
#include "dag/algorithms/norms.h"

#include "dag/block_columns.h"
#include "dag/region.h"
#include "kernels/host/element.h"

struct norm_scan {
    char norm;
    enum symmetry symmetry;
    struct view A, weights, y;
    bool in_place;     /* the tasks run where A is stored */
    char vector_norm;  /* the norm of y to store in `value` */
    struct view value; /* empty if only y is requested */
};

/* Returns the rows of X in which columns first .. end - 1 of the band matrix A have entries. */
static struct view get_band_rows(struct view A, int64_t first, int64_t end, struct view X)
{
    return get_rows(X, max64(first + A.band.low, 0), min64(end + A.band.high, A.rows));
}

/* Accumulates columns first .. end - 1 of the stored band matrix S into its row norms if by_rows,
   and otherwise into its column norms. */
static void add_columns(struct task *task, const struct norm_scan *s, struct view S, int64_t first,
                        int64_t end, bool by_rows, bool real_parts)
{
    const struct view chunk = get_band_rows(S, first, end, get_columns(S, first, end));
    if (S.band.low > S.band.high)
        return;
    if (by_rows)
        task_accumulate_norms(task, s->norm, real_parts, chunk, get_rows(s->weights, first, end),
                              get_band_rows(S, first, end, s->y));
    else
        task_accumulate_norms(task, s->norm, real_parts, transposed(chunk),
                              get_band_rows(S, first, end, s->weights), get_rows(s->y, first, end));
}

static void submit_norm_tasks(struct graph *g, struct norm_scan s)
{
    const struct view S = s.A.transposed ? transposed(s.A) : s.A;
    const struct view off_diagonal = is_lower(S) ? strictly_lower(S) : strictly_upper(S);
    const double start_value = S.band.low > 0 || S.band.high < 0; /* a unit diagonal */
    struct view with_diagonal = S;
    with_diagonal.band = (struct band){min64(S.band.low, 0), max64(S.band.high, 0)};

    const struct block_columns columns = partition_columns(g, with_diagonal);
    /* A short, wide matrix has many block columns, which are grouped into tasks of about 2^20
       elements. */
    const int64_t blocks_per_task =
        max64(min64((1 << 20) / S.rows / columns.width, columns.count / 64), 1);
    for (int64_t j = 0, next; j < columns.count; j = next) {
        next = min64(j + blocks_per_task, columns.count);
        const int64_t first = get_column_start(&columns, j),
                      end = get_column_end(&columns, next - 1);
        const struct view Sj =
            get_band_rows(with_diagonal, first, end, get_block_columns(&columns, j, next));
        struct task task = make_task(g, "norms", PRIORITY_BULK, s.in_place ? Sj : s.y);
        task.placement = s.in_place ? PLACE_DATA : PLACE_OWNER;
        task_add_operand(&task, Sj, MODE_READ);
        task_add_operand(&task, s.y, j == 0 ? MODE_WRITE : MODE_UPDATE);
        task_add_operand(&task, s.weights, MODE_READ);
        if (j == 0)
            task_set(&task, start_value, start_value, s.y);
        if (s.symmetry == SYMMETRY_NONE) {
            add_columns(&task, &s, S, first, end, !s.A.transposed, false);
        } else {
            add_columns(&task, &s, restrict_band(S, 0, 0), first, end, false,
                        s.symmetry == SYMMETRY_HERMITIAN);
            add_columns(&task, &s, off_diagonal, first, end, false, false);
            if (s.norm != 'M' || is_empty(s.value))
                add_columns(&task, &s, off_diagonal, first, end, true, false);
        }
        if (next == columns.count) {
            task_set(&task, 0, 0, s.value);
            task_accumulate_norms(&task, s.vector_norm, false, transposed(s.y), (struct view){0},
                                  s.value);
        }
        task_submit(&task);
    }
}

void dag_compute_row_norms(struct graph *g, char norm, enum symmetry symmetry, struct view A,
                           struct view weights, struct view y)
{
    submit_norm_tasks(g, (struct norm_scan){norm, symmetry, A, weights, y, .in_place = false});
}

static void submit_norm(struct graph *g, char norm, enum symmetry symmetry, struct view A,
                        bool in_place, struct view value)
{
    if (is_empty(A)) {
        dag_scale(g, false, ZERO, value);
        return;
    }
    const bool entrywise = norm == 'M' || norm == 'F' || norm == 'E';
    const char line_norm = (char)(norm == 'M' ? 'M' : entrywise ? 'F' : '1');
    /* An entrywise norm can use rows or columns. The stored columns are faster unless they are
       short. */
    const struct view S = A.transposed ? transposed(A) : A;
    if (entrywise)
        A = S.rows < S.cols / 8 ? S : transposed(S);
    else if (norm != 'I')
        A = transposed(A);
    const struct view y = graph_create_temporary(g, (struct view){.type = TYPE_D}, A.rows, 1);
    submit_norm_tasks(g, (struct norm_scan){line_norm, symmetry, A, .y = y, .in_place = in_place,
                                            .vector_norm = line_norm == 'F' ? 'F' : 'M',
                                            .value = value});
    graph_write_back(g, value);
}

void dag_compute_norm(struct graph *g, char norm, enum symmetry symmetry, struct view A,
                      struct view value)
{
    submit_norm(g, norm, symmetry, A, true, value);
}

/* Returns whether to upload A and scan it on the device. A scan on the host takes as long as the
   upload, which later tasks need anyway. */
static bool stays_on_device(const struct graph *g, struct view A)
{
    const struct geometry *geometry = graph_get_geometry(g);
    return geometry->period == 1 && graph_has_device_kernel(g, KERNEL_NORMS) &&
           get_packed_bytes(A.type, A.rows, A.cols) <= geometry->budget / 2;
}

double read_norm(struct graph *g, char norm, enum symmetry symmetry, struct view A)
{
    if (is_empty(A))
        return 0;
    const struct view value = graph_create_host_matrix(g, TYPE_D, 1, 1);
    submit_norm(g, norm, symmetry, A, !stays_on_device(g, A), value);
    const struct block read = graph_acquire(g, value, MODE_READ);
    return read.buffer ? get_element(read, 0, 0).re : NAN;
}

const double *read_row_norms(struct graph *g, char norm, enum symmetry symmetry, struct view A)
{
    const struct view y = graph_create_host_matrix(g, TYPE_D, A.rows, 1);
    submit_norm_tasks(
        g, (struct norm_scan){norm, symmetry, A, .y = y, .in_place = !stays_on_device(g, A)});
    return graph_acquire(g, y, MODE_READ).buffer;
}

void tune_for_passes(struct graph *g, int64_t width, int64_t depth)
{
    const struct tuning *current = &graph_get_geometry(g)->tuning;
    struct tuning tuning = {width,
                            width,
                            depth,
                            .group_width = UNLIMITED_WIDTH,
                            .scratch_bytes = current->scratch_bytes,
                            .partition = current->partition,
                            .hides_width = true,
                            .needs_workspace = true};
    tuning.partition.host_speed = 0;
    graph_set_tuning(g, &tuning);
}
