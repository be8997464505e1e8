#include "base/error.h"

GQuark rk_error_quark(void)
{
    return g_quark_from_static_string("reckon");
}
