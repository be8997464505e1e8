/* Marks for the part of a program that `reckon count` is to count.
 *
 *     RECKON_REGION_START();
 *     work();
 *     RECKON_REGION_STOP();
 *
 * All threads of the process are counted while any region is open. Regions may nest and repeat.
 * Without reckon a mark is one instruction that does nothing. This file needs no other and no
 * library, is C and C++, and may be copied into a project (MIT licence). */
#ifndef RECKON_REGION_H
#define RECKON_REGION_H

#if defined(__x86_64__) && defined(__GNUC__)
/* A no-op whose unused address spells "rkn" and the mark's number. The compiler keeps accesses to
 * memory on their side of it. */
#define RECKON_MARK_(number) \
    __asm__ __volatile__(".byte 0x0f, 0x1f, 0x80, 0x72, 0x6b, 0x6e, " #number : : : "memory")
#else
#define RECKON_MARK_(number) ((void)0)
#endif

#define RECKON_REGION_START() RECKON_MARK_(1)
#define RECKON_REGION_STOP() RECKON_MARK_(2)

#endif
