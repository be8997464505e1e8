/* A place where a suite is built and run: the user's own folder, or a checkout in its stead. */
#pragma once

#include "bench/job.h"
#include "bench/suite/suite.h"

typedef struct {
    const char *label;     /* For the progress display. May be NULL. */
    const char *checkout;  /* NULL for the user's own folder. */
    const char *origin;    /* The working tree that the checkout stands for. */
    const char *alias;     /* Another path of that, or NULL. */
    const char *results;   /* An absolute folder. */
    const RkSuite *suite;  /* As this side's own files have it. May be NULL. */
    const char *complaint; /* Why that could not be read, or NULL. */
    RkOutcome build;
    int64_t build_start_ns, build_end_ns; /* Of the first build and the last, as files are dated. */
} RkSite;

/** Text of the user's, with paths into the working tree turned to the checkout. */
char *rk_site_text(const RkSite *site, const char *text);

/** The other way round. */
char *rk_site_text_for_user(const RkSite *site, const char *text);

/** The absolute path of the benchmark's folder, or with NULL the suite's. */
char *rk_site_folder(const RkSite *site, const RkSuite *suite, const RkBenchmark *benchmark);

/** The absolute path of a file that the benchmark names. */
char *rk_site_path(const RkSite *site, const RkSuite *suite, const RkBenchmark *benchmark,
                   const char *path);

/** `benchmark` is NULL for the build. */
GStrv rk_site_environment(const RkSite *site, const RkSuite *suite, const RkBenchmark *benchmark);

/** Sets the site's `build`. */
bool rk_site_build(RkSite *site, const RkSuite *suite, const char *command, GError **error);
