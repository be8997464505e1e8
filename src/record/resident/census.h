/* The address spaces of a command, and the peak of their sum. */
#pragma once

#include "base/intern.h"
#include "record/address_space.h"
#include "record/resident/charges.h"
#include "record/resident/gauge.h"
#include "record/stack_tree.h"

/** The memory of one process, and of its vfork children. */
typedef struct {
    uint32_t process;  /* In the profile, where its one thread has the same id. */
    GArray *tids;      /* pid_t: the threads that are in it. */
    unsigned *family;  /* How many spaces are related by fork, with this one. */
    unsigned releases; /* Calls under way that may release memory. */
    RkGauge gauge;
    RkCharges charges;
    int64_t uncharged;      /* Growth that no stack has yet. */
    uint32_t suspect;       /* The stack that was last seen to make it grow, or 0. */
    bool is_suspect_mapper; /* It was only seen to map memory. */
    uint32_t candidate;     /* It becomes the suspect if the growth goes on; or 0. */
    int64_t idle_since_ns;  /* Its CPU time when it was found to have stopped growing, or 0. */
    uint64_t brk;           /* As last asked for; 0 if unknown. */
    RkAddressSpace code;
    bool is_code_stale;
    int memory_fd;
} RkSpace;

typedef struct {
    uint32_t process;
    uint32_t node;
    int64_t bytes;
} RkHolding;

typedef struct {
    RkProfile *profile;
    RkModules *modules;
    RkStackTree tree;
    GPtrArray *spaces;   /* RkSpace, in order of start. */
    GPtrArray *programs; /* RkCodeModule: the executables. */
    int64_t doubt;       /* That of the spaces that are gone. */
    unsigned dying;      /* Spaces that are gone, but whose pages the kernel may still count. */
    int64_t next_measure_ns;
    int64_t highest_measured;
    int64_t peak;
    GArray *holdings; /* RkHolding, at the peak. */
} RkCensus;

void rk_census_init(RkCensus *census);
void rk_census_clear(RkCensus *census);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RkCensus, rk_census_clear)

/** The space that `pid` has got from a fork or an exec. `origin` may be NULL. */
RkSpace *rk_census_add(RkCensus *census, pid_t pid, RkSpace *origin, bool is_fork);

/** Takes a thread out of a space. Returns true if it was the last, and the space is freed. */
bool rk_census_leave(RkCensus *census, RkSpace *space, pid_t tid);

/** Reads the counters, and returns the growth. A fall is taken to be of the mapping `serial`. */
int64_t rk_space_update(RkSpace *space, uint64_t serial);

void rk_space_suspect(RkSpace *space, uint32_t node, bool is_mapper);

/** Gives the growth that no stack has yet to `node`. */
void rk_space_charge(RkSpace *space, uint32_t node);

/** To be called before memory is released from `space`, which must be up to date. */
void rk_census_note_peak(RkCensus *census, const RkSpace *space, bool is_ending);

/** Symbolises the peak, and hands the profile over. */
RkProfile *rk_census_take_profile(RkCensus *census);
