#include "analysis/owner.h"

static const char runtime_modules[] = "(^|/)(\\[vdso\\]|ld-linux[^/]*|ld-musl[^/]*|"
                                      "(ld|lib(c|m|mvec|dl|rt|pthread|resolv|gcc_s|atomic|gomp|omp|"
                                      "gfortran|quadmath|stdc\\+\\+|c\\+\\+|"
                                      "c\\+\\+abi|unwind|jemalloc|tcmalloc(_minimal)?|mimalloc|["
                                      "alt]san|ubsan|std))(-[0-9a-f.]+)?\\.so[0-9.]*)$";

static const char system_sources[] =
    /* Installed headers, and those of other toolchains. */
    "^/usr/(include|local/include|lib(32|64)?|local/lib)/|"
    "/include/c\\+\\+/|/lib/gcc/|/lib/clang/|/sysroot/usr/include/|"
    /* Runtimes that were linked in with their debug information. */
    "(^|/)libstdc\\+\\+-v3/|(gcc[^/]*|/src|\\.\\.)/libgcc/|(^|/glibc[^/]*/|\\.\\./)sysdeps/"
    "(x86|unix|generic|ieee754)|"
    "^/rustc/|^/rust/deps/|/rustlib/src/|^library/(std|core|alloc)/|"
    "^/usr/(local|share)/go[-0-9.]*/src/|/golang.org/toolchain@";

/* For code without debug information. */
static const char runtime_functions[] =
    "^<?(std|__gnu_cxx|__cxxabiv1|core|alloc)::|^operator (new|delete)|@plt$|^\\[plt\\]$|"
    "^(__rust|_Unwind_|__cxa_|__gxx_|__dynamic_cast|_gfortran_)|^__[a-z]+[sdtx][ifc][234]$";

/* Other tools give a frame with source no module, and often only the last part of its path. Then
 * names have to tell. */
static const char qualified_runtime_functions[] =
    /* C++, where a template's name follows its return type. */
    "^(([^ (<]|(<([^<>]++|(?3))*+>))++ )*(std|__gnu_cxx|__cxxabiv1)::"
    "(?:(?!operator)[^ (<]|(?3))*+(operator|\\(|$)|^operator (new|delete)|"
    /* Rust, with the standard traits' implementations for built-in and generic types. */
    "^(<(&(mut )?)?std|(<(&(mut )?)?)?(core|alloc|hashbrown))::|^__(rust|rdl|rg)_|^__rustc::|"
    "^<(&(mut )?)?([A-Z]|\\[[^]]*\\]|str|char|[iu](8|16|32|64|128|size)) as (std|core|alloc)::|"
    /* glibc. */
    "@GLIBC|^\\(below main\\)$|^_(IO|dl|nl|nss)_|"
    "^__(GI|libc|nss|nptl|pthread|gconv|res|resolv|cxa|tls|printf|isoc[0-9]+)_";

static const char libc_file_names[] =
    "(^|/)((dl|rtld|libc|vfprintf|vfscanf)-[^/]*|(gconv|nss|nscd)_[^/]*|files-(XXX|pwd|grp|hosts)|"
    "res_(init|send|query)|resolv_con(f|text)|pthread_(create|once|setspecific)|"
    "io(f(d?open|opncook|gets|puts|read|write)(_u)?|getdelim|getline|puts|padn|popen|setvbuf)|"
    "w?(filedoalloc|fileops|genops|strops|memstream)|v?asprintf(_chk)?|v?f?printf(_chk)?|vfscanf|"
    "(strn?|wcs)dup|getline|getcwd|canonicalize|(fd)?opendir|scandir(64|-tail)?|setenv|msort|"
    "tsearch|reallocarray|reg(comp|exec|ex_internal)|(set|new|find|load)locale|localealias|"
    "loadarchive|l10nflist|explodename|dcigettext|bindtextdom|(find|text)domain|loadmsgcat|"
    "tz(set|file)|get(XXbyYY|XXent)(_r)?|XXX-lookup|getaddrinfo|nsswitch|allocate(stack|_once)|"
    "dl(open|error|sym|close)|rtld|cxa_(thread_)?atexit(_impl)?|clone3?|syscall-template|"
    "(scratch_buffer|dynarray)_[a-z_]+)\\.[chS]$";

/* Only for inlined code, whose names have no scope: projects have files of these names too. */
static const char library_file_names[] =
    "^((stl_|std_|shared_ptr|hashtable|unordered_|basic_string|alloc_traits|regex_)[a-z_]*\\.h|"
    "(new_allocator|allocator|allocated_ptr|unique_ptr|invoke|forward_list|regex|stdio|fs_path|"
    "cow_string|allocate|construct_at|allocator_traits|uninitialized_algorithms)\\.h|"
    "(vector|deque|list|forward_list|basic_string|[iofs]stream|streambuf|regex[a-z_]*)\\.tcc|"
    "[a-z_]+|"
    "(alloc|raw_vec|vec|string|str|slice|boxed|borrow|rc|sync|mod|map|set|raw|node|entry|fmt|"
    "function|iterator|collect|range|option|result|clone|convert|local|once|once_lock|rt|panic|"
    "panicking|spec_[a-z_]+|(buf|line)(reader|writer)|buffer|stdio|c_str|os_str|"
    "stack_overflow|thread_info)\\.rs|src/(raw/[a-z]+|map|set|rustc_entry)\\.rs)$";

typedef struct {
    GRegex *regex;
    int8_t *answers; /* For each string: 0 if not asked yet, else 1 or -1. */
} Matcher;

static Matcher matcher_new(const RkProfile *profile, const char *pattern)
{
    return (Matcher){g_regex_new(pattern, G_REGEX_RAW, 0, NULL),
                     g_new0(int8_t, profile->strings.texts->len)};
}

static void matcher_clear(Matcher *matcher)
{
    g_regex_unref(matcher->regex);
    g_free(matcher->answers);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Matcher, matcher_clear)

static bool matches(Matcher *matcher, const RkProfile *profile, RkString text)
{
    if (!matcher->answers[text])
        matcher->answers[text] =
            g_regex_match(matcher->regex, rk_profile_string(profile, text), 0, NULL) ? 1 : -1;
    return matcher->answers[text] > 0;
}

typedef enum {
    FRAME_OTHER, /* Neither, such as a library without source. */
    FRAME_RUNTIME,
    FRAME_OWN_SOURCE,
} FrameKind;

typedef struct {
    Matcher functions;
    Matcher libc_files;
    Matcher library_files;
} NameRules;

static void name_rules_clear(NameRules *rules)
{
    matcher_clear(&rules->functions);
    matcher_clear(&rules->libc_files);
    matcher_clear(&rules->library_files);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NameRules, name_rules_clear)

static bool is_runtime_by_name(NameRules *rules, const RkProfile *profile, const RkFrame *frame)
{
    const RkFunction *function = rk_profile_function(profile, frame->function);
    return frame->file && !function->module &&
           (matches(&rules->functions, profile, function->name) ||
            matches(&rules->libc_files, profile, frame->file) ||
            (frame->inlined && matches(&rules->library_files, profile, frame->file)));
}

static FrameKind *classify_frames(const RkProfile *profile)
{
    g_auto(Matcher) modules = matcher_new(profile, runtime_modules);
    g_auto(Matcher) sources = matcher_new(profile, system_sources);
    g_auto(Matcher) functions = matcher_new(profile, runtime_functions);
    g_auto(NameRules) names = {matcher_new(profile, qualified_runtime_functions),
                               matcher_new(profile, libc_file_names),
                               matcher_new(profile, library_file_names)};
    FrameKind *kinds = g_new0(FrameKind, profile->frames.count);
    for (uint32_t id = 1; id < profile->frames.count; id++) {
        const RkFrame *frame = rk_profile_frame(profile, id);
        const RkFunction *function = rk_profile_function(profile, frame->function);
        const RkModule *module = rk_profile_module(profile, function->module);
        bool is_runtime = matches(&modules, profile, module->path) ||
                          is_runtime_by_name(&names, profile, frame) ||
                          (frame->file ? matches(&sources, profile, frame->file)
                                       : (module->flags & RK_MODULE_HOLDS_LIBC) ||
                                             matches(&functions, profile, function->name));
        if (is_runtime)
            kinds[id] = FRAME_RUNTIME;
        else if (frame->file)
            kinds[id] = FRAME_OWN_SOURCE;
    }
    return kinds;
}

static uint32_t module_of(const RkProfile *profile, uint32_t stack)
{
    return rk_profile_function(profile, rk_profile_leaf(profile, stack)->function)->module;
}

uint32_t *rk_owner_stacks(const RkProfile *profile)
{
    g_autofree FrameKind *kinds = classify_frames(profile);
    g_autofree uint32_t *nearest_own = g_new0(uint32_t, profile->stacks.count);
    g_autofree bool *is_runtime = g_new0(bool, profile->stacks.count);
    uint32_t *owners = g_new0(uint32_t, profile->stacks.count);
    for (uint32_t id = 1; id < profile->stacks.count; id++) {
        const RkStack *stack = rk_profile_stack(profile, id);
        /* A runtime that was linked in has helpers with ordinary names. */
        is_runtime[id] = kinds[stack->frame] == FRAME_RUNTIME ||
                         (kinds[stack->frame] == FRAME_OTHER && is_runtime[stack->parent] &&
                          module_of(profile, id) == module_of(profile, stack->parent));
        nearest_own[id] = kinds[stack->frame] == FRAME_OWN_SOURCE ? id : nearest_own[stack->parent];
        owners[id] = is_runtime[id] && nearest_own[id] ? nearest_own[id] : id;
    }
    return owners;
}
