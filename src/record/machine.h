/* What kind of machine this is. */
#pragma once

/** The processor's maker, model and name, as /proc/cpuinfo has them. The caller frees it. */
char *rk_processor_name(void);
