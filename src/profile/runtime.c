#include "profile/runtime.h"

#include <string.h>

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
    "(x86|aarch64|unix|generic|ieee754)|"
    /* Rust's standard library, as rustup and as distributions build it. */
    "/rustc-[0-9][^/]*/(library|vendor)/|"
    "^/rustc/|^/rust/deps/|/rustlib/src/|^library/(std|core|alloc)/|"
    "^/usr/(local|share)/go[-0-9.]*/src/|/golang.org/toolchain@";

/* Go may be installed anywhere, and -trimpath leaves only a package's own path. Projects have
 * folders of these names too, but the names of their functions start with their module's. */
#define GO_PACKAGES                                                                               \
    "(archive|bufio|bytes|cmp|compress|container|context|crypto|database|debug|embed|encoding|"   \
    "errors|expvar|flag|fmt|go|hash|html|image|index|internal|io|iter|log|maps|math|mime|net|os|" \
    "path|plugin|reflect|regexp|runtime|slices|sort|strconv|strings|sync|syscall|testing|text|"   \
    "time|unicode|unique|vendor|weak)"

static const char go_sources[] = "(^(\\./)?|/src/)" GO_PACKAGES "/.*\\.(go|s)$";

static const char go_functions[] = "^" GO_PACKAGES "(/|\\.(?![-a-z0-9.]+/))";
static const char go_assembly[] = "(runtime|internal/bytealg)/\\w+_(amd64|arm64)\\.s$";

/* For code without debug information. */
static const char runtime_functions[] =
    "^<?(std|__gnu_cxx|__cxxabiv1|core|alloc)::|^operator (new|delete)|@plt$|^\\[plt\\]$|"
    "^(__rust|_Unwind_|__cxa_|__gxx_|__dynamic_cast|_gfortran_|__aarch64_)|^__[a-z]+[sdtx][ifc]["
    "234]$";

/* Other tools' files give no module for a frame with source, and often only the base name of its
 * path. Then only the function's name can identify runtime code. */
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

static const char system_libraries[] = "^(/usr(/local)?)?/lib(32|64)?/.*\\.so[0-9.]*$";

/* Only names that leave no doubt: `pool_alloc` or `node_alloc` decides what it allocates. Counting
 * callers would find more, but could find them in one of two compared profiles only. */
static const char allocation_wrappers[] =
    "^((\\w+_)?x((m|c|re|z|nm|2?n?re)alloc(array)?|(strn?|mem)dup)|"
    "(\\w+_)?mem_((m|c|re)?alloc|strn?dup)|"
    "([ez]|ck_?|safe_|checked_|g_|g_try_)((m|c|re)alloc0?(_n)?|strn?dup|memdup2?))($|[.(])";

typedef enum {
    MODULES,
    SOURCES,
    FUNCTIONS,
    QUALIFIED_FUNCTIONS,
    LIBC_FILES,
    LIBRARY_FILES,
    SYSTEM_LIBRARIES,
    WRAPPERS,
    GO_SOURCES,
    GO_FUNCTIONS,
    GO_ASSEMBLY,
    PATTERN_COUNT,
} Pattern;

typedef enum {
    NOT_CACHED,
    NO_MATCH,
    MATCH,
} Answer;

struct RkCodeClassifier {
    struct {
        GRegex *regex;       /* Compiled when it is first needed. */
        GHashTable *answers; /* From a text to its Answer. */
    } matchers[PATTERN_COUNT];
};

RkCodeClassifier *rk_code_classifier_new(void)
{
    return g_new0(RkCodeClassifier, 1);
}

void rk_code_classifier_free(RkCodeClassifier *classifier)
{
    for (Pattern pattern = 0; pattern < PATTERN_COUNT; pattern++) {
        g_clear_pointer(&classifier->matchers[pattern].regex, g_regex_unref);
        g_clear_pointer(&classifier->matchers[pattern].answers, g_hash_table_unref);
    }
    g_free(classifier);
}

static bool matches(RkCodeClassifier *classifier, Pattern pattern, const char *text)
{
    static const char *const patterns[PATTERN_COUNT] = {
        [MODULES] = runtime_modules,
        [SOURCES] = system_sources,
        [FUNCTIONS] = runtime_functions,
        [QUALIFIED_FUNCTIONS] = qualified_runtime_functions,
        [LIBC_FILES] = libc_file_names,
        [LIBRARY_FILES] = library_file_names,
        [SYSTEM_LIBRARIES] = system_libraries,
        [WRAPPERS] = allocation_wrappers,
        [GO_SOURCES] = go_sources,
        [GO_FUNCTIONS] = go_functions,
        [GO_ASSEMBLY] = go_assembly,
    };
    if (!text || !*text)
        return false;
    if (!classifier->matchers[pattern].regex) {
        classifier->matchers[pattern].regex = g_regex_new(patterns[pattern], G_REGEX_RAW, 0, NULL);
        classifier->matchers[pattern].answers =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    }
    GHashTable *answers = classifier->matchers[pattern].answers;
    Answer answer = GPOINTER_TO_INT(g_hash_table_lookup(answers, text));
    if (answer == NOT_CACHED) {
        answer =
            g_regex_match(classifier->matchers[pattern].regex, text, 0, NULL) ? MATCH : NO_MATCH;
        g_hash_table_insert(answers, g_strdup(text), GINT_TO_POINTER(answer));
    }
    return answer == MATCH;
}

static bool is_go_runtime(RkCodeClassifier *classifier, RkCodeNames code)
{
    if (g_str_has_suffix(code.file, "<autogenerated>"))
        return true;
    /* Some of the runtime's assembly has no package in its name. */
    return matches(classifier, GO_SOURCES, code.file) &&
           (matches(classifier, GO_FUNCTIONS, code.function) ||
            matches(classifier, GO_ASSEMBLY, code.file));
}

bool rk_is_runtime_code(RkCodeClassifier *classifier, RkCodeNames code)
{
    if (matches(classifier, MODULES, code.module))
        return true;
    if (!code.file || !*code.file)
        return (code.module_flags & RK_MODULE_HOLDS_LIBC) ||
               matches(classifier, FUNCTIONS, code.function);
    if (matches(classifier, SOURCES, code.file) || is_go_runtime(classifier, code))
        return true;
    return (!code.module || !*code.module) &&
           (matches(classifier, QUALIFIED_FUNCTIONS, code.function) ||
            matches(classifier, LIBC_FILES, code.file) ||
            (code.is_inlined && matches(classifier, LIBRARY_FILES, code.file)));
}

bool rk_is_system_library(RkCodeClassifier *classifier, const char *module)
{
    return matches(classifier, SYSTEM_LIBRARIES, module);
}

bool rk_is_allocation_wrapper(RkCodeClassifier *classifier, const char *function)
{
    return (strstr(function, "alloc") || strstr(function, "dup")) &&
           matches(classifier, WRAPPERS, function);
}

bool rk_is_runtime_frame(RkCodeClassifier *classifier, const RkProfile *profile,
                         const RkFrame *frame)
{
    const RkFunction *function = rk_profile_function(profile, frame->function);
    const RkModule *module = rk_profile_module(profile, function->module);
    return rk_is_runtime_code(classifier,
                              (RkCodeNames){.module = rk_profile_string(profile, module->path),
                                            .module_flags = module->flags,
                                            .file = rk_profile_string(profile, frame->file),
                                            .function = rk_profile_string(profile, function->name),
                                            .is_inlined = frame->inlined});
}
