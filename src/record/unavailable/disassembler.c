/* Stands in for the real disassembler in a build with -DRECKON_RECORDERS=OFF. */
#include "record/disassembly/disassembler.h"

static GArray *read_code(G_GNUC_UNUSED RkCodeReader *reader,
                         G_GNUC_UNUSED const RkCodeRequest *request, GError **error)
{
    g_set_error(error, RK_ERROR, RK_ERROR_SYSTEM,
                "this build of reckon has no disassembler; one for x86-64 or aarch64 has");
    return NULL;
}

static void disassembler_free(RkCodeReader *reader)
{
    g_free(reader);
}

RkCodeReader *rk_disassembler_new(G_GNUC_UNUSED const GPtrArray *copies,
                                  G_GNUC_UNUSED GError **error)
{
    return g_memdup2(&(RkCodeReader){.read = read_code, .free = disassembler_free},
                     sizeof(RkCodeReader));
}
