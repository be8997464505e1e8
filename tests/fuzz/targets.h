/* Functions that must survive any bytes. Each aborts if a promise of the product is broken. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef void Target(const char *name, GBytes *bytes);

/** Exits for an unknown name. */
Target *find_target(const char *name);

Target fuzz_profile, fuzz_reckon_body, fuzz_table, fuzz_suite, fuzz_result;
Target fuzz_perf_map, fuzz_symbols, fuzz_unwinder;

/** The bytes as FOLDER/`name` in a scratch folder, which is returned. */
const char *put_in_scratch(const char *name, GBytes *bytes);

FILE *nowhere(void);
