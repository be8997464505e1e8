/* Symbols as people read them. */
#pragma once

/** A C++ or Rust symbol as source code would write it, less the return type; any other symbol
 * unchanged. Neither keeps an @VERSION. The caller frees it. */
char *rk_demangle(const char *symbol);
