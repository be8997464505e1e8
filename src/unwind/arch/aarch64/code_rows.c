/* Works out rows of call-frame information from aarch64's code, where the tables fail:
 *
 * - The vDSO has none, not even for the return from a signal handler.
 * - Before version 15, LLVM describes a prologue only at its end, and an epilogue not at all.
 * - A frame pointer does not tell where the caller's frame begins.
 *
 * A function must restore its caller's registers on every way out. So any one path from an
 * instruction to a return shows where they are at that instruction. */
#include "unwind/arch/aarch64/encodings.h"
#include "unwind/cfi.h"

#include <signal.h>
#include <sys/syscall.h>
#include <sys/ucontext.h>

enum {
    BLOCK_WORDS = 64,
    LONGEST_PROLOGUE = 48, /* In instructions, like the next two. */
    MOST_STEPS = 1024,
    REMEMBERED_DISTANCE = 2048,
    MOST_FORKS = 32,
    FOLLOWED_COUNT = RK_X30 - RK_X19 + 1,
};

typedef struct {
    const RkCodeMap *map;
    RkCodeLocation block; /* Of `words`. */
    uint32_t words[BLOCK_WORDS];
    bool has_block;
} Code;

/* 0, which is a trap, if there is no code. */
static uint32_t word_at(Code *code, uint64_t address)
{
    uint64_t start = address - address % sizeof code->words;
    if (!code->has_block || code->block.address != start) {
        code->block.address = start;
        code->has_block = code->map->read(code->block, code->words, sizeof code->words);
    }
    if (code->has_block)
        return code->words[(address - start) / RK_A64_SIZE];
    uint32_t word;
    RkCodeLocation location = {.module = code->block.module, .address = address};
    return code->map->read(location, &word, sizeof word) ? word : 0;
}

/* An address, from the value that a register had at the start of the path. */
typedef struct {
    uint8_t base; /* RK_SP or RK_X29; or else one of the next. */
    int32_t offset;
} Place;

enum {
    UNTOUCHED, /* As the origin of a register's value: it has the one from the start. */
    UNKNOWN,
};

typedef struct {
    Place origin; /* Where its present value was at the start. */
    Place copy;   /* Where the path has last stored it, */
    Place copied; /* and its origin at that time. */
} Followed;

typedef struct {
    Place sp;
    Place fp;
    Followed registers[FOLLOWED_COUNT];
} Path;

static const Path empty_path = {.sp.base = RK_SP, .fp.base = RK_X29};
static const Place unknown = {.base = UNKNOWN};

static bool is_address(Place place)
{
    return place.base > UNKNOWN;
}

static Place place_of(const Path *path, unsigned base, int32_t offset)
{
    Place place = base == RK_SP ? path->sp : base == RK_X29 ? path->fp : unknown;
    return __builtin_add_overflow(place.offset, offset, &place.offset) ? unknown : place;
}

static Followed *followed(Path *path, unsigned number)
{
    return number >= RK_X19 && number <= RK_X30 ? &path->registers[number - RK_X19] : NULL;
}

static void assign(Path *path, unsigned number, Place value)
{
    if (number == RK_SP)
        path->sp = value;
    if (number == RK_X29)
        path->fp = value;
    if (followed(path, number))
        followed(path, number)->origin = unknown;
}

static void transfer(Path *path, RkA64Kind kind, unsigned number, Place place)
{
    Followed *saved = followed(path, number);
    if (saved && kind == RK_A64_LOAD) {
        assign(path, number, unknown);
        bool is_copy = saved->copy.base == place.base && saved->copy.offset == place.offset;
        if (is_address(place))
            saved->origin = is_copy ? saved->copied : place;
    } else if (saved && is_address(place) && !is_address(saved->copy)) {
        saved->copy = place;
        saved->copied = saved->origin;
    }
}

static void execute(Path *path, const RkA64Instruction *instruction)
{
    Place place = place_of(path, instruction->base, instruction->offset);
    if (instruction->kind == RK_A64_ADD) {
        assign(path, instruction->first, place);
    } else if (instruction->kind == RK_A64_LOAD || instruction->kind == RK_A64_STORE) {
        Place second = place_of(path, instruction->base, instruction->offset + 8);
        if (instruction->step)
            assign(path, instruction->base, place_of(path, instruction->base, instruction->step));
        transfer(path, instruction->kind, instruction->first, place);
        transfer(path, instruction->kind, instruction->second, second);
    } else if (rk_a64_is_call(instruction->kind)) {
        assign(path, RK_X30, unknown);
    }
    for (uint32_t rest = instruction->clobbers; rest; rest &= rest - 1)
        assign(path, (unsigned)__builtin_ctz(rest), unknown);
}

static RkCfiRow row_based_on(Place base)
{
    return (RkCfiRow){.base = {.kind = RK_SAVED_IN_REGISTER, .number = base.base},
                      .base_offset = base.offset};
}

static RkSaved saved_at(int64_t offset)
{
    return (RkSaved){.kind = RK_SAVED_AT_OFFSET, .number = (int32_t)offset};
}

/* The row at the start of a path that has reached a way out. */
static bool row_at_start(const Path *path, RkCfiRow *row)
{
    *row = row_based_on(path->sp);
    for (unsigned i = 0; i < FOLLOWED_COUNT; i++) {
        Place origin = path->registers[i].origin;
        if (origin.base == path->sp.base && origin.offset < path->sp.offset &&
            (origin.base != RK_SP || origin.offset >= -RK_FRAME_POINTER_BELOW_SP))
            row->registers[RK_X19 + i] = saved_at((int64_t)origin.offset - path->sp.offset);
        else if (origin.base != UNTOUCHED)
            row->registers[RK_X19 + i].kind = RK_SAVED_NOWHERE;
    }
    return is_address(path->sp) && path->sp.offset >= 0 &&
           row->registers[RK_X30].kind != RK_SAVED_NOWHERE;
}

static bool frees_stack(const RkA64Instruction *instruction)
{
    int32_t bytes = instruction->kind == RK_A64_ADD && instruction->first == RK_SP
                        ? instruction->offset
                        : instruction->step;
    return instruction->base == RK_SP && bytes > 0;
}

/* A jump leaves the function if it ends an epilogue or a PLT stub. The stub that calls the dynamic
 * loader has pushed two registers for it, which `path` is made to pop. */
static bool is_tail_call(Code *code, uint64_t address, const RkA64Instruction *jump, Path *path)
{
    bool has_freed = false;
    bool has_restored = false;
    bool is_stub = false;
    for (unsigned back = 1; back <= LONGEST_PROLOGUE; back++) {
        RkA64Instruction before =
            rk_a64_decode(word_at(code, address - (uint64_t)back * RK_A64_SIZE));
        bool is_load = before.kind == RK_A64_LOAD;
        if (before.kind >= RK_A64_BRANCH)
            break;
        if (is_stub && before.kind == RK_A64_STORE && before.first == RK_X16)
            path->sp = place_of(path, RK_SP, -before.step);
        has_freed |= frees_stack(&before);
        is_stub |=
            is_load && jump->base == RK_X17 && before.first == RK_X17 && before.base == RK_X16;
        has_restored |=
            is_load && before.base == RK_SP && (before.first == RK_X30 || before.second == RK_X30);
    }
    return is_stub || (has_freed && has_restored);
}

typedef struct {
    Code *code;
    uint64_t start;
    bool passes_calls;
    unsigned steps;
    uint8_t visited[2 * REMEMBERED_DISTANCE / 8];
} Search;

static bool may_visit(Search *search, uint64_t address)
{
    uint64_t index =
        (uint64_t)((int64_t)(address - search->start) / RK_A64_SIZE + REMEMBERED_DISTANCE);
    if (index / 8 < sizeof search->visited) {
        if (search->visited[index / 8] >> index % 8 & 1)
            return false;
        search->visited[index / 8] |= 1U << index % 8;
    }
    return search->steps++ < MOST_STEPS;
}

/* Searches depth first. A path that runs on after a call that never returns is harmless: it stays
 * in the same frame, or it goes through the next function, which does not restore ours. */
static bool find_way_out(Search *search, uint64_t address, Path path, unsigned forks, RkCfiRow *row)
{
    while (may_visit(search, address)) {
        RkA64Instruction instruction = rk_a64_decode(word_at(search->code, address));
        RkA64Kind kind = instruction.kind;
        bool is_jump = kind == RK_A64_JUMP || kind == RK_A64_JUMP_INDIRECT;
        if (kind == RK_A64_RETURN ||
            (is_jump && is_tail_call(search->code, address, &instruction, &path)))
            return row_at_start(&path, row);
        if (kind == RK_A64_TRAP || kind == RK_A64_JUMP_INDIRECT ||
            (rk_a64_is_call(kind) && !search->passes_calls))
            return false;
        execute(&path, &instruction);
        uint64_t target = address + (uint64_t)(int64_t)instruction.offset;
        address += RK_A64_SIZE;
        if (kind == RK_A64_BRANCH && forks < MOST_FORKS &&
            find_way_out(search, address, path, forks + 1, row))
            return true;
        if (kind == RK_A64_JUMP || (kind == RK_A64_BRANCH && forks < MOST_FORKS))
            address = target;
    }
    return false;
}

static bool search_from(Code *code, uint64_t address, bool passes_calls, RkCfiRow *row)
{
    Search search = {.code = code, .start = address, .passes_calls = passes_calls};
    return find_way_out(&search, address, empty_path, 0, row);
}

/* For an address at which the table says that there is no frame: runs the straight code before it,
 * and fails unless that has begun one. */
static bool row_in_prologue(Code *code, uint64_t function, uint64_t address, RkCfiRow *row)
{
    uint64_t at = address;
    for (; at > function && address - at < (uint64_t)LONGEST_PROLOGUE * RK_A64_SIZE;
         at -= RK_A64_SIZE) {
        RkA64Instruction before = rk_a64_decode(word_at(code, at - RK_A64_SIZE));
        if (before.kind >= RK_A64_BRANCH || frees_stack(&before))
            break;
    }
    Path path = empty_path;
    for (; at < address; at += RK_A64_SIZE) {
        RkA64Instruction instruction = rk_a64_decode(word_at(code, at));
        execute(&path, &instruction);
    }
    Place frame = path.sp.base == RK_SP ? path.sp : path.fp;
    if (frame.base != RK_SP || frame.offset >= 0)
        return false;
    *row = row_based_on(
        (Place){.base = path.sp.base == RK_SP ? RK_SP : RK_X29, .offset = -frame.offset});
    for (unsigned i = 0; i < FOLLOWED_COUNT; i++)
        if (path.registers[i].copy.base == RK_SP)
            row->registers[RK_X19 + i] = saved_at(path.registers[i].copy.offset);
    return true;
}

static bool is_signal_return(Code *code, uint64_t address)
{
    return word_at(code, address) == rk_a64_set_syscall(SYS_rt_sigreturn) &&
           word_at(code, address + RK_A64_SIZE) == RK_A64_SVC;
}

/* The kernel's frame has a siginfo_t and a ucontext_t, whose registers are in DWARF's order. */
static RkCfiRow row_of_signal_frame(void)
{
    RkCfiRow row = row_based_on(empty_path.sp);
    size_t registers = sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.regs);
    for (size_t number = 0; number < RK_REGISTER_COUNT; number++)
        row.registers[number] = saved_at((int64_t)(registers + 8 * number));
    return row;
}

static bool has_no_frame(const RkCfiRow *row)
{
    return row->base.kind == RK_SAVED_IN_REGISTER && row->base.number == RK_SP &&
           !row->base_offset && row->registers[RK_X30].kind == RK_SAVED_UNCHANGED;
}

static bool contradicts(const RkCfiRow *found, const RkCfiRow *described)
{
    if (found->registers[RK_X30].kind == RK_SAVED_UNCHANGED &&
        described->registers[RK_X30].kind == RK_SAVED_AT_OFFSET)
        return true;
    return described->base.kind == RK_SAVED_IN_REGISTER && described->base.number == RK_SP &&
           found->base.number == RK_SP && found->base_offset != described->base_offset;
}

/* glibc's tables for lazy binding leave out what the PLT has pushed, and so have the return address
 * above the frame. */
static bool take_in_return_address(RkCfiRow *row)
{
    const RkSaved *link = &row->registers[RK_X30];
    if (link->kind != RK_SAVED_AT_OFFSET || link->number != 8 ||
        row->base.kind != RK_SAVED_IN_REGISTER)
        return false;
    row->base_offset += RK_ABI_STACK_ALIGNMENT;
    for (RkSaved *saved = row->registers; saved < row->registers + RK_REGISTER_COUNT; saved++)
        if (saved->kind == RK_SAVED_AT_OFFSET)
            saved->number = (int32_t)((int64_t)saved->number - RK_ABI_STACK_ALIGNMENT);
    return true;
}

/* `address` is that of an instruction, which has begun if it `is_in_call`. */
static bool find_row(Code *code, uint64_t address, bool is_in_call, const RkFde *fde,
                     const RkCfiRow *described, RkCfiRow *found)
{
    if (!fde)
        return search_from(code, address, true, found) &&
               (!is_in_call || found->registers[RK_X30].kind == RK_SAVED_AT_OFFSET);
    if (has_no_frame(described))
        return row_in_prologue(code, fde->start, address, found);
    return !is_in_call && described->registers[RK_X30].kind != RK_SAVED_NOWHERE &&
           search_from(code, address, false, found) && contradicts(found, described);
}

RkRowSource rk_arch_row_from_code(const RkCodeMap *map, RkCodeLocation location, const RkFde *fde,
                                  RkCfiRow *row)
{
    Code code = {.map = map, .block.module = location.module};
    /* A caller's address lies inside its call. */
    bool is_in_call = location.address % RK_A64_SIZE;
    uint64_t address = location.address / RK_A64_SIZE * RK_A64_SIZE;
    uint64_t next = is_in_call ? address + RK_A64_SIZE : address;
    if ((!fde || fde->is_signal_frame || !is_in_call) &&
        (is_signal_return(&code, next) || is_signal_return(&code, next - RK_A64_SIZE))) {
        *row = row_of_signal_frame();
        return RK_ROW_OF_SIGNAL;
    }
    bool is_changed = fde && !fde->is_signal_frame && take_in_return_address(row);
    RkCfiRow found;
    /* At the landing pad of lazy binding, the tables do not show the return address yet. */
    if (fde && location.address == fde->start && rk_cfi_row(fde, address + RK_A64_SIZE, &found) &&
        take_in_return_address(&found)) {
        *row = found;
        return RK_ROW_FROM_CODE;
    }
    if (!find_row(&code, address, is_in_call, fde, row, &found))
        return is_changed ? RK_ROW_FROM_CODE : RK_ROW_UNCHANGED;
    *row = found;
    return RK_ROW_FROM_CODE;
}
