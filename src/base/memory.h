/* Tuning the C library's allocator. */
#pragma once

/** Has the kernel serve the next few dozen megabytes of the heap in huge pages. For a short run,
 * faults on small pages are otherwise a third of the time that symbols take. */
void rk_prefer_huge_pages(void);
