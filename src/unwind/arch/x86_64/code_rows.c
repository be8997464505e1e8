/* x86-64 needs no rows from its code: compilers describe every instruction, the C library describes
 * signal frames, and a frame pointer gives the caller's stack pointer. */
#include "unwind/cfi.h"

RkRowSource rk_arch_row_from_code(const RkCodeMap *map, RkCodeLocation location, const RkFde *fde,
                                  RkCfiRow *row)
{
    (void)map;
    (void)location;
    (void)fde;
    (void)row;
    return RK_ROW_UNCHANGED;
}
