/* The building blocks of the argument checks. The parse_ and bind_ functions store an argument in
   the call, in the form that src/core/call.h describes. Those with a bool result return whether the
   argument is valid. */
#ifndef SRC_ROUTINES_ARGUMENTS_H
#define SRC_ROUTINES_ARGUMENTS_H

#include "src/core/call.h"

#include <string.h>

static inline void bind_routine(struct call *call, const struct routine *routine)
{
    call->routine = routine;
    call->operand_count = routine->operand_count;
    memcpy(call->uses, routine->uses, sizeof call->uses);
}

/* Unlike toupper, this ignores the locale. It never maps a non-alphabetic character to an
   alphabetic one. */
static inline char to_upper_option(char option)
{
    return (char)(option & ~0x20);
}

/* Stores `option` in upper case in *field. The valid values are `first` and `second`. */
static inline bool parse_option(char *field, char option, char first, char second)
{
    *field = to_upper_option(option);
    return *field == first || *field == second;
}

static inline bool parse_side_option(struct call *call, char side)
{
    return parse_option(&call->side, side, 'L', 'R');
}

static inline bool parse_uplo_option(struct call *call, char uplo)
{
    return parse_option(&call->uplo, uplo, 'L', 'U');
}

static inline bool parse_diag_option(struct call *call, char diag)
{
    return parse_option(&call->diag, diag, 'N', 'U');
}

/* Accepts the characters in valid_options, after mapping LAPACK's synonyms 'O' to '1' and 'E' to
   'F'. */
static inline bool parse_norm_option(struct call *call, char norm, const char *valid_options)
{
    const char option = to_upper_option(norm);
    call->norm = (char)(norm == '1' || option == 'O' ? '1' : option == 'E' ? 'F' : option);
    return call->norm && strchr(valid_options, call->norm);
}

static inline char get_adjoint_option(enum type type)
{
    return is_complex(type) ? 'C' : 'T';
}

/* Accepts 'N', 'T' and 'C'. For a real type, 'C' is stored as 'T'. */
static inline bool parse_trans_option(char *field, char trans, enum type type)
{
    if (to_upper_option(trans) != 'C')
        return parse_option(field, trans, 'N', 'T');
    *field = get_adjoint_option(type);
    return true;
}

/* Accepts 'N' and the adjoint: 'T' for real types and 'C' for complex types. */
static inline bool parse_adjoint_option(struct call *call, char trans)
{
    return parse_option(&call->transa, trans, 'N', get_adjoint_option(call->type));
}

/* Returns whether the leading dimension `ld` is valid. */
static inline bool bind_matrix(struct call *call, int operand, const void *a, int64_t rows,
                               int64_t cols, int64_t ld)
{
    call->blocks[operand] = make_block(call->type, a, rows, cols, ld);
    return ld >= (call->row_major ? cols : max64(1, rows));
}

/* Like bind_matrix, for a matrix whose op(A) under `trans` is rows x cols. */
static inline bool bind_op_matrix(struct call *call, int operand, char trans, const void *a,
                                  int64_t rows, int64_t cols, int64_t ld)
{
    const bool is_untransposed = trans == 'N';
    return bind_matrix(call, operand, a, is_untransposed ? rows : cols,
                       is_untransposed ? cols : rows, ld);
}

static inline void bind_vector(struct call *call, int operand, enum type type, const void *address,
                               int64_t length)
{
    call->blocks[operand] = make_block(type, address, length, 1, max64(1, length));
}

/* Overrides the use of an operand, for a descriptor that is shared by several signatures. */
static inline void set_operand_use(struct call *call, int operand, int position, enum mode mode,
                                   enum storage storage)
{
    call->uses[operand] = (struct operand_use){(uint8_t)position, mode, storage, DATA};
}

/* The last step of every check. Sets call->empty if main_operand has no elements. Returns minus the
   position of the first array that a nonempty call uses and that is NULL, or else 0. */
static inline int check_arrays(struct call *call, int main_operand)
{
    call->is_empty = !has_elements(&call->blocks[main_operand]);
#pragma GCC unroll 4
    for (int i = 0; i < call->operand_count; i++)
        if (!call->blocks[i].buffer && has_elements(&call->blocks[i]) && call->uses[i].mode)
            return call->is_empty ? 0 : -call->uses[i].position;
    return 0;
}

#endif
