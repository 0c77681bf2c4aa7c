#include "kernels/ops/contract.h"

#include <ctype.h>
#include <string.h>

int64_t get_max_workspace_size(enum kernel kernel, enum type type, int64_t rows, int64_t cols)
{
    (void)type;
    if (kernel == KERNEL_GEQRF)
        return (rows + 3 * cols + 16) * cols + 112;
    if (kernel == KERNEL_SB2ST || kernel == KERNEL_GB2BD)
        return (rows + 12) * (cols + rows) + 4;
    if (kernel == KERNEL_APPLY_Q2)
        return 9 * (rows + 64) * (cols + 64) / 4;
    return rows + cols;
}

static bool has_valid_options(int option_mask, const struct arguments *args)
{
    const char options[] = {args->side,   args->uplo, args->transa,
                            args->transb, args->diag, args->norm};
    static const char *const allowed[] = {"LR", "LU", "NTC", "NTC", "NU", "M1F"};
    for (size_t i = 0; i < sizeof options; i++)
        if (option_mask >> i & 1 && (options[i] == '\0' || !strchr(allowed[i], options[i])))
            return false;
    return true;
}

static bool has_type(const struct kernel_operand *operand, struct block X, enum type type)
{
    const enum type expected[] = {[TYPE_RULE_SAME] = type,
                                  [TYPE_RULE_INT] = TYPE_INT,
                                  [TYPE_RULE_DOUBLE] = TYPE_D,
                                  [TYPE_RULE_REAL] = get_real_type(X.type),
                                  [TYPE_RULE_SINGLE] = get_single_type(type)};
    return X.type == expected[operand->type_rule];
}

/* `sizes` maps each shape character to the size that it has been bound to, or to 0. */
static bool has_shape(const struct kernel_operand *operand, struct block X, bool transposed,
                      int64_t sizes['z' + 1])
{
    for (int i = 0; i < 2; i++) {
        const int symbol = (unsigned char)operand->shape[i];
        const int64_t size = i == transposed ? X.rows : X.cols;
        if (sizes[symbol] == 0)
            sizes[symbol] = isdigit(symbol) ? symbol - '0' : size;
        if (sizes[symbol] != size)
            return false;
    }
    return true;
}

const char *find_argument_error(enum kernel index, const struct kernel_descriptor *kernel,
                                const struct arguments *args)
{
    if (!has_valid_options(kernel->option_mask, args))
        return "an option letter is not valid";

    const struct kernel_operand *const operands[] = {&kernel->a, &kernel->b, &kernel->c};
    const struct block blocks[] = {args->a, args->b, args->c};
    const bool transposes_a = (kernel->option_mask & OPTION_TRANSA) && args->transa != 'N';
    const bool transposed[] = {transposes_a,
                               kernel->option_mask & OPTION_TRANSB
                                   ? args->transb != 'N'
                                   : transposes_a && kernel->transposition == TRANSPOSE_NEITHER,
                               false};
    const enum type type =
        kernel->c.mode && kernel->c.type_rule == TYPE_RULE_SAME ? args->c.type : args->a.type;
    int64_t sizes['z' + 1] = {['o'] = args->side == 'L' ? args->c.rows : args->c.cols};
    bool types_match = type != TYPE_INT || kernel->accepts_integers,
         sizes_match = !kernel->has_valid_sizes || kernel->has_valid_sizes(args);
    for (int i = OPERAND_A; i <= OPERAND_C; i++) {
        if (get_operand_mode(kernel, args, i)) {
            types_match &= has_type(operands[i], blocks[i], type);
            sizes_match &= has_shape(operands[i], blocks[i], transposed[i], sizes);
        }
    }
    if (kernel->has_workspace) {
        types_match &= args->work.type == type;
        sizes_match &=
            args->work.cols == 1 &&
            args->work.rows >= get_max_workspace_size(index, type, get_panel_operand(args).rows,
                                                      get_panel_operand(args).cols);
    }
    return !types_match ? "the types do not agree" : !sizes_match ? "the sizes do not agree" : NULL;
}

static bool has_valid_pivots(const struct arguments *args)
{
    const int *pivots = get_element_address(args->a, 0, 0);
    const int64_t order = args->side == 'L' ? args->c.rows : args->c.cols;
    for (int64_t i = 0; i < args->a.rows; i++)
        if (pivots[i] <= args->first || pivots[i] > args->first + order)
            return false;
    return true;
}

static bool are_indices_in_range(struct block indices, int64_t first, int64_t count, int64_t bound)
{
    const int *list = get_element_address(indices, 0, 0);
    for (int64_t i = 0; first >= 0 && i < count; i++)
        if (list[first + i] < 0 || list[first + i] >= bound)
            return false;
    return true;
}

static bool has_valid_lists(const struct arguments *args, struct block full, struct block packed)
{
    const struct index_lists lists = get_index_lists(args->side, args->b, packed);
    return are_indices_in_range(args->b, lists.rows, packed.rows, full.rows) &&
           are_indices_in_range(args->b, lists.cols, packed.cols, full.cols);
}

bool has_valid_indices(enum kernel kernel, const struct arguments *args)
{
    return kernel == KERNEL_SWAP      ? has_valid_pivots(args)
           : kernel == KERNEL_GATHER  ? has_valid_lists(args, args->a, args->c)
           : kernel == KERNEL_SCATTER ? has_valid_lists(args, args->c, args->a)
                                      : true;
}
