/* Reads DWARF call-frame information (CFI) from the .eh_frame and .debug_frame sections. Each
 * function has a frame description entry (FDE), whose instructions give one row of rules for each
 * of its addresses.
 *
 * Addresses are as linked. The data may be damaged. Nothing here allocates or calls into a library,
 * so it can run inside a measured process. */
#pragma once

#include "base/cursor.h"
#include "unwind/registers.h"

/** The layout of the table in .eh_frame_hdr. Both fields are relative to `index_base`. */
typedef struct {
    int32_t start;
    int32_t entry;
} RkCfiIndexEntry;

typedef struct {
    const uint8_t *data;
    size_t size;
    uint64_t address;
    bool is_debug_frame;
    const RkCfiIndexEntry *index; /* Sorted by start. */
    size_t index_count;
    uint64_t index_base;
} RkCfi;

/** A frame description entry, which covers one function, with what it inherits from its CIE. */
typedef struct RkFde {
    uint64_t start;
    uint64_t end;
    RkCursor initial_instructions;
    RkCursor instructions;
    uint64_t code_alignment;
    int64_t data_alignment;
    bool is_signal_frame;
} RkFde;

typedef enum {
    RK_SAVED_UNCHANGED,
    RK_SAVED_NOWHERE,
    RK_SAVED_AT_OFFSET,     /* In memory at the frame base plus `number`. */
    RK_SAVED_AS_OFFSET,     /* Its value is the frame base plus `number`. */
    RK_SAVED_IN_REGISTER,   /* In the register `number`. */
    RK_SAVED_AT_EXPRESSION, /* In memory at the result of `number` bytes of `expression`. */
    RK_SAVED_AS_EXPRESSION,
} RkSavedKind;

typedef struct {
    RkSavedKind kind;
    int32_t number;
    const uint8_t *expression;
} RkSaved;

/** How to recover the caller's registers at one address. */
typedef struct RkCfiRow {
    RkSaved base; /* The frame base (CFA): IN_REGISTER plus `base_offset`, or AS_EXPRESSION. */
    int64_t base_offset;
    RkSaved registers[RK_REGISTER_COUNT];
} RkCfiRow;

/** Sets `address` and, if the header has one, the index from .eh_frame_hdr. The caller then points
 * `data` at that address. */
bool rk_cfi_read_header(RkCfi *cfi, const void *header, size_t size, uint64_t header_address);

/** Reads the first FDE at or after `*offset`, and leaves its offset there and its end in `*next`.
 */
bool rk_cfi_next(const RkCfi *cfi, size_t *offset, size_t *next, RkFde *fde);

/** Finds the FDE that covers `address`, through the index. */
bool rk_cfi_find(const RkCfi *cfi, uint64_t address, RkFde *fde);
/** Runs the instructions of an FDE up to `address`. */
bool rk_cfi_row(const RkFde *fde, uint64_t address, RkCfiRow *row);

/** Evaluates `saved->expression`, starting from `*first` unless that is NULL. */
bool rk_cfi_evaluate(const RkSaved *saved, const uint64_t *first, const RkRegisters *registers,
                     RkMemory *memory, uint64_t *result);
