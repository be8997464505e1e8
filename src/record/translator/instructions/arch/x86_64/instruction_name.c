/* What an instruction is called, and which extension of the instruction set has it. */
#include "record/translator/instructions/arch.h"

#include <Zydis/Zydis.h>

bool rk_arch_name_instruction(const uint8_t *bytes, size_t size, RkInstructionName *name)
{
    ZydisDecoder decoder;
    ZydisDecoderContext context;
    ZydisDecodedInstruction decoded;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, &context, bytes, size, &decoded)))
        return false;
    name->mnemonic = ZydisMnemonicGetString(decoded.mnemonic);
    name->extension = decoded.meta.isa_ext == ZYDIS_ISA_EXT_BASE
                          ? NULL
                          : ZydisISASetGetString(decoded.meta.isa_set);
    return true;
}
