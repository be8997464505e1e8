/* Sorts x86-64 instructions into the kinds of work that the estimate of cycles prices. */
#include "record/translator/instructions/arch.h"

#include <Zydis/Zydis.h>
#include <glib.h>
#include <string.h>

enum {
    FIRST_VECTOR = 16,
    FIRST_MASK = 48,
    X87_STACK = 56,
    FLAGS = 57,
};

static uint64_t bit_of(ZydisRegister reg)
{
    switch (ZydisRegisterGetClass(reg)) {
    case ZYDIS_REGCLASS_GPR8:
    case ZYDIS_REGCLASS_GPR16:
    case ZYDIS_REGCLASS_GPR32:
    case ZYDIS_REGCLASS_GPR64:
        reg = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
        return reg == ZYDIS_REGISTER_RSP ? 0 : UINT64_C(1) << ZydisRegisterGetId(reg);
    case ZYDIS_REGCLASS_XMM:
    case ZYDIS_REGCLASS_YMM:
    case ZYDIS_REGCLASS_ZMM:
        return UINT64_C(1) << (FIRST_VECTOR + ZydisRegisterGetId(reg));
    case ZYDIS_REGCLASS_MASK:
        return reg == ZYDIS_REGISTER_K0 ? 0 : UINT64_C(1) << (FIRST_MASK + ZydisRegisterGetId(reg));
    case ZYDIS_REGCLASS_X87:
        return UINT64_C(1) << X87_STACK;
    case ZYDIS_REGCLASS_FLAGS:
        return UINT64_C(1) << FLAGS;
    default:
        return 0;
    }
}

/* By the start of the mnemonic, less a "v" in front. The first that matches holds. */
static RkWork work_of_mnemonic(ZydisMnemonic mnemonic)
{
    static const struct {
        RkWork work;
        const char *starts;
    } kinds[] = {
        {RK_WORK_NONE, "nop endbr zeroupper prefetch fxch"},
        {RK_WORK_SHUFFLE, "pmovmsk movmsk perm extract insert pextr pinsr pbroadcast broadcast cvt "
                          "comis ucomis ptest pcmpestr pcmpistr round aes pclmul sha hadd phadd"},
        {RK_WORK_MOVE, "mov push pop_ lddqu leave fld fst"},
        {RK_WORK_FLOAT_ADD, "addp adds subp subs fadd fsub"},
        {RK_WORK_FLOAT_MULTIPLY,
         "mulp muls fmul fmadd fmsub fnmadd fnmsub pmul pmadd psad rcp rsqrt"},
        {RK_WORK_FLOAT_DIVIDE, "divp divs fdiv"},
        {RK_WORK_SQUARE_ROOT, "sqrt fsqrt"},
        {RK_WORK_MULTIPLY, "mul imul crc32 pdep pext bsf bsr shld shrd"},
        {RK_WORK_DIVIDE, "div idiv"},
        {RK_WORK_GATHER, "gather pgather scatter pscatter"},
        {RK_WORK_FENCE, "mfence lfence"},
        {RK_WORK_MICROCODE, "cpuid rdtsc rdrand rdseed pause xsave xrstor fxsave fxrstor fsin fcos "
                            "fptan fpatan fprem fyl2x f2xm1 clflush"},
        {RK_WORK_SYSCALL, "syscall"},
    };
    const char *own = ZydisMnemonicGetString(mnemonic);
    g_autofree char *name = g_strconcat(own + (own[0] == 'v' ? 1 : 0), "_", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        for (const char *start = kinds[i].starts; *start; start += strspn(start, " ")) {
            size_t length = strcspn(start, " ");
            if (strncmp(name, start, length) == 0)
                return kinds[i].work;
            start += length;
        }
    }
    return RK_WORK_SIMPLE;
}

static RkWork work_of(const ZydisDecodedInstruction *decoded, const RkOperation *operation)
{
    /* Each is 1 + its work, once that is known. */
    static _Thread_local uint8_t known[ZYDIS_MNEMONIC_MAX_VALUE + 1];
    if (decoded->attributes & ZYDIS_ATTRIB_HAS_LOCK ||
        (decoded->mnemonic == ZYDIS_MNEMONIC_XCHG && operation->stores))
        return RK_WORK_ATOMIC;
    if (decoded->meta.category == ZYDIS_CATEGORY_STRINGOP &&
        decoded->attributes &
            (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE))
        return RK_WORK_STRING;
    if (!known[decoded->mnemonic])
        known[decoded->mnemonic] = 1 + work_of_mnemonic(decoded->mnemonic);
    RkWork work = known[decoded->mnemonic] - 1;
    bool mixes_registers = operation->is_vector && (uint16_t)(operation->reads | operation->writes);
    if (work == RK_WORK_DIVIDE && decoded->operand_width == 64)
        return RK_WORK_LONG_DIVIDE;
    if (work == RK_WORK_MOVE && mixes_registers)
        return RK_WORK_SHUFFLE;
    /* A load does the widening or the broadcast by itself. */
    if (decoded->meta.category == ZYDIS_CATEGORY_BROADCAST && operation->loads)
        return RK_WORK_MOVE;
    if (work == RK_WORK_MOVE && !operation->loads &&
        (decoded->mnemonic == ZYDIS_MNEMONIC_MOVZX || decoded->mnemonic == ZYDIS_MNEMONIC_MOVSX ||
         decoded->mnemonic == ZYDIS_MNEMONIC_MOVSXD))
        return RK_WORK_SIMPLE;
    return work == RK_WORK_SIMPLE && operation->is_vector ? RK_WORK_VECTOR : work;
}

static RkFlow flow_of(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
        return RK_FLOW_BRANCH;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return RK_FLOW_JUMP;
    case ZYDIS_CATEGORY_CALL:
        return RK_FLOW_CALL;
    case ZYDIS_CATEGORY_RET:
        return RK_FLOW_RETURN;
    default:
        return RK_FLOW_ONWARD;
    }
}

static void add_memory(RkOperation *operation, const ZydisDecodedOperand *operand, uint64_t next)
{
    const ZydisDecodedOperandMem *memory = &operand->mem;
    uint64_t registers = bit_of(memory->base) | bit_of(memory->index);
    if (memory->type == ZYDIS_MEMOP_TYPE_AGEN) {
        operation->reads |= registers;
        return;
    }
    operation->loads |= (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
    operation->stores |= (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
    if (operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN)
        return;
    operation->address_reads = registers;
    operation->size = operand->size / 8;
    operation->form = (uint32_t)memory->base << 16 | memory->segment << 4 | memory->scale;
    operation->displacement =
        memory->disp.value + (memory->base == ZYDIS_REGISTER_RIP ? (int64_t)next : 0);
}

static void add_register(RkOperation *operation, const ZydisDecodedOperand *operand)
{
    uint64_t bit = bit_of(operand->reg.value);
    /* What is not written is kept, so the result waits for the old value. */
    bool is_partial =
        operand->actions & ZYDIS_OPERAND_ACTION_CONDWRITE || (operand->size < 32 && (uint16_t)bit);
    if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
        operation->writes |= bit;
    if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ || is_partial)
        operation->reads |= bit;
    operation->is_vector |= bit >> FIRST_VECTOR && !(bit >> FLAGS);
}

/* As `xor %eax, %eax` does. */
static bool ignores_inputs(const ZydisDecodedInstruction *decoded,
                           const ZydisDecodedOperand *operands)
{
    unsigned count = decoded->operand_count_visible;
    if (count < 2 || operands[count - 1].type != ZYDIS_OPERAND_TYPE_REGISTER ||
        operands[count - 2].type != ZYDIS_OPERAND_TYPE_REGISTER ||
        operands[count - 1].reg.value != operands[count - 2].reg.value)
        return false;
    const char *name = ZydisMnemonicGetString(decoded->mnemonic);
    return strstr(name, "xor") || strstr(name, "pcmpeq") || decoded->mnemonic == ZYDIS_MNEMONIC_SUB;
}

bool rk_arch_decode_operation(RkCursor code, uint64_t address, RkOperation *operation)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (!ZYAN_SUCCESS(
            ZydisDecoderDecodeFull(&decoder, code.at, rk_cursor_left(&code), &decoded, operands)))
        return false;
    uint64_t next = address + decoded.length;
    *operation = (RkOperation){.length = decoded.length,
                               .flow = flow_of(&decoded),
                               .can_fuse = decoded.mnemonic == ZYDIS_MNEMONIC_CMP ||
                                           decoded.mnemonic == ZYDIS_MNEMONIC_TEST};
    for (const ZydisDecodedOperand *operand = operands; operand < operands + decoded.operand_count;
         operand++) {
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
            add_memory(operation, operand, next);
        else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
            add_register(operation, operand);
        else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand->imm.is_relative)
            operation->target = next + operand->imm.value.u;
    }
    /* Zydis says that an instruction reads the flags if it may leave some of them as they are. */
    if (!decoded.cpu_flags || !decoded.cpu_flags->tested)
        operation->reads &= ~(UINT64_C(1) << FLAGS);
    if (ignores_inputs(&decoded, operands))
        operation->reads = 0;
    operation->work = work_of(&decoded, operation);
    if (operation->work == RK_WORK_NONE)
        *operation = (RkOperation){.length = decoded.length};
    return true;
}
