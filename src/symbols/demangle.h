#pragma once

/** A C++ or Rust symbol as source code would write it; any other symbol unchanged. */
char *rk_demangle(const char *symbol);
