#pragma once

/** A C++ or Rust symbol as source code would write it, less the return type; any other symbol
 * unchanged. */
char *rk_demangle(const char *symbol);
