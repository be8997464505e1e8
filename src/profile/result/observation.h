/* What a benchmark did in its traced run (the files that it used, its output, its failed
 * processes), and which commit and build it came from. The gate uses this to check that both sides
 * did the same work. It holds paths and digests, never file contents. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    RK_ROLE_PROGRAM,   /* A program or library of the project's. */
    RK_ROLE_INSTALLED, /* Any other. */
    RK_ROLE_CODE,      /* Another file that each side may have its own version of. */
    RK_ROLE_DATA,
    RK_ROLE_FOLDER, /* It was listed. */
    RK_ROLE_OUTPUT,
    RK_ROLES,
} RkFileRole;

typedef struct {
    char *path; /* Relative to the repository's root, if it is in there. */
    RkFileRole role;
    uint64_t digest; /* 0 if it was not taken. */
} RkObservedFile;

/** Child processes of one program that all exited with the same non-zero status. */
typedef struct {
    char *program;
    int wait_status;
    unsigned count;
} RkProcessExit;

typedef struct {
    GArray *files;         /* RkObservedFile */
    GArray *exits;         /* RkProcessExit */
    uint64_t output;       /* A digest of what it printed and wrote; 0 if unknown. */
    char *newer_source;    /* A source file that is newer than a program built from it; or NULL. */
    bool is_output_stable; /* Another run had the same output. */
} RkObservation;

RkObservation rk_observation(void);
void rk_observation_clear(RkObservation *observation);

/** `to` is empty. */
void rk_observation_copy(RkObservation *to, const RkObservation *from);
void rk_observation_copy_exits(RkObservation *to, const RkObservation *from);

/** How many processes had the same program and wait status as `like`. */
unsigned rk_observation_count_exits(const RkObservation *observation, const RkProcessExit *like);

/** Whether one of the project's programs gives a process this name. */
bool rk_observation_has_process(const RkObservation *observation, const char *name);

/** Such as "ended with status 3". The caller frees it. */
char *rk_describe_exit(int wait_status);

typedef struct {
    char *name;      /* Relative to the repository's root. */
    uint64_t digest; /* Of its lines' hashes; 0 if this side lacks it. */
} RkChangedFile;

/** What one commit's Reckon-Accept trailers say. See acceptance.h. */
typedef struct {
    char *commit;
    char *values;
} RkTrailer;

/** That of results and figures that name none: only it had recorders then. */
#define RK_FIRST_ARCHITECTURE "x86_64"

/** The start of the note on results of an origin that `cannot_count`. It takes the architecture. */
#define RK_NOTE_UNCOUNTED "measured on %s: instructions are not counted on this processor"

/** The commit and build that a result was measured from. Any of the strings may be NULL. */
typedef struct {
    char *root; /* Of the repository, or else the suite's folder. */
    /* RkChangedFile: the sources that differ between the sides of a check, or else from the commit.
     * NULL for none. */
    GArray *changed_files;
    char *commit;
    char *sources; /* A digest of the commit and its uncommitted edits. */
    char *reason;  /* Why the commit is not the one that the user named. */
    char *date;    /* Of the measurement, in ISO 8601 and UTC. */
    char *build;
    char *compiler;
    char *machine;      /* Its kind of processor, and how many there are. */
    char *architecture; /* See rk_processor_architecture(). */
    bool cannot_count;  /* reckon has no translator there. */
    bool is_shard;
    /* RkTrailer: for the new side of a check, those since its baseline, the latest first. NULL for
     * none. */
    GArray *trailers;
    bool is_range_cut; /* A shallow clone lacks some of the commits between the sides. */
} RkResultOrigin;

RkResultOrigin rk_origin_copy(const RkResultOrigin *origin);
void rk_origin_clear(RkResultOrigin *origin);

/* Copies of an origin share these lists, so complete them before making any. */
void rk_origin_add_changed_file(RkResultOrigin *origin, const char *name, uint64_t digest);
void rk_origin_add_trailer(RkResultOrigin *origin, const char *commit, const char *values);

/** NULL if it is not listed. */
const RkChangedFile *rk_origin_changed_file(const RkResultOrigin *origin, const char *name);
