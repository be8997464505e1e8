/* How alike two short texts are: names, or lines of source. */
#pragma once

/** The share of their pairs of successive bytes that both have, from 0 to 1. */
double rk_text_likeness(const char *a, const char *b);
