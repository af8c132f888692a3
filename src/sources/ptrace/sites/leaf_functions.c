#include "sources/ptrace/sites/leaf_functions.h"

#include "agent/layout.h"
#include "base/intern.h"
#include "base/invariant.h"
#include "base/map.h"

#include <stdio.h>
#include <string.h>

/* The most used come first, so that few pages of tallies are touched. */
static const struct family {
    uint8_t conditions;
    const char *names;
    const char *prefix; /* of each name, or NULL */
    bool is_instant;
} families[] = {
    {0,
     "__errno_location __ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc "
     "__ctype_get_mb_cur_max pthread_self",
     .is_instant = true},
    {0, "memcpy memmove memset memcmp memchr strlen strcmp strncmp strchr strrchr strcpy strncpy "
        "bcmp bzero explicit_bzero memmem mempcpy memrchr rawmemchr stpcpy "
        "stpncpy strcasecmp strcasestr strcat strchrnul strcoll strcspn strncasecmp strncat "
        "strnlen strpbrk strsep strspn strstr strtok strtok_r strverscmp strxfrm strlcpy strlcat "
        "__memcpy_chk __memmove_chk __mempcpy_chk __memset_chk __stpcpy_chk __strcat_chk "
        "__strcpy_chk __strncat_chk __strncpy_chk __fdelt_chk "
        "isalnum isalpha isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper "
        "isxdigit tolower toupper getenv nl_langinfo localeconv "
        "pthread_getspecific pthread_equal pthread_mutex_init pthread_mutex_destroy "
        "pthread_mutex_lock pthread_mutex_trylock pthread_mutex_unlock pthread_rwlock_rdlock "
        "pthread_rwlock_wrlock pthread_rwlock_unlock pthread_spin_lock pthread_spin_unlock "
        "pthread_cond_init pthread_cond_destroy pthread_cond_signal pthread_cond_broadcast "
        "sem_post sem_trywait clock_gettime gettimeofday time"},
    /* The wide functions may load a character set, and the printers allocate for large widths. */
    {LEAF_ALLOCATES,
     "malloc free calloc realloc reallocarray posix_memalign aligned_alloc memalign "
     "malloc_usable_size strdup strndup pthread_setspecific "
     "sprintf snprintf vsprintf vsnprintf asprintf vasprintf sscanf __isoc99_sscanf "
     "__isoc23_sscanf __sprintf_chk __snprintf_chk __vsprintf_chk __vsnprintf_chk __asprintf_chk "
     "__vasprintf_chk mblen mbrlen mbrtowc mbrtoc32 mbsinit mbsrtowcs mbstowcs mbtowc wcrtomb "
     "wcstombs wctomb btowc wctob c32rtomb wcsrtombs iconv fnmatch regexec re_search re_match "
     "__tls_get_addr"},
    /* Each C++ file that includes <iostream> may call the last, once. */
    {LEAF_ALLOCATES | LEAF_USES_NEW,
     "_Znwm _Znam _ZnwmRKSt9nothrow_t _ZnamRKSt9nothrow_t _ZdlPv _ZdlPvm _ZdaPv _ZdaPvm "
     "_ZNSt8ios_base4InitC1Ev"},
    /* These call nothing but each other, new, delete, the string functions and the thrower. */
    {LEAF_ALLOCATES | LEAF_USES_NEW | LEAF_IS_OF_STRING,
     "9_M_assignERKS4_ 9_M_appendEPKcm 10_M_replaceEmmPKcm 14_M_replace_auxEmmmc 9_M_createERmm "
     "9_M_mutateEmmPKcm 12_M_constructEmc 8_M_eraseEmm 10_M_disposeEv 15_M_replace_coldEPcmPKcmm "
     "7reserveEm 6resizeEmc 9push_backEc 6appendEPKc 6appendEPKcm 6appendERKS4_ 6assignEPKc "
     "6assignEPKcm 4swapERS4_ D1Ev D2Ev",
     .prefix = "_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE"},
    {0,
     "7compareEPKc 7compareERKS4_ 4findEcm 4findEPKcmm 5rfindEcm 5rfindEPKcmm "
     "13find_first_ofEPKcmm 12find_last_ofEPKcmm 17find_first_not_ofEPKcmm "
     "16find_last_not_ofEPKcmm",
     .prefix = "_ZNKSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE"},
    /* The parts of std::map, std::list and std::unordered_map that cannot throw. */
    {0, "_ZSt18_Rb_tree_incrementPSt18_Rb_tree_node_base "
        "_ZSt18_Rb_tree_incrementPKSt18_Rb_tree_node_base "
        "_ZSt18_Rb_tree_decrementPSt18_Rb_tree_node_base "
        "_ZSt18_Rb_tree_decrementPKSt18_Rb_tree_node_base "
        "_ZSt29_Rb_tree_insert_and_rebalancebPSt18_Rb_tree_node_baseS0_RS_ "
        "_ZSt28_Rb_tree_rebalance_for_erasePSt18_Rb_tree_node_baseRS_ "
        "_ZNSt8__detail15_List_node_base7_M_hookEPS0_ _ZNSt8__detail15_List_node_base9_M_unhookEv "
        "_ZNKSt8__detail20_Prime_rehash_policy14_M_need_rehashEmmm "
        "_ZNKSt8__detail20_Prime_rehash_policy11_M_next_bktEm _ZSt11_Hash_bytesPKvmm "
        "_ZNSt18condition_variable10notify_oneEv _ZNSt18condition_variable10notify_allEv "
        "_ZNSt6chrono3_V212steady_clock3nowEv _ZNSt6chrono3_V212system_clock3nowEv"},
    {LEAF_ALLOCATES | LEAF_CANCELS,
     "fwrite fwrite_unlocked fread fread_unlocked fputs fputs_unlocked fputc fputc_unlocked putc "
     "putc_unlocked putchar putchar_unlocked puts fgets fgets_unlocked fgetc fgetc_unlocked getc "
     "getc_unlocked getchar ungetc getline getdelim __getdelim __overflow __uflow printf fprintf "
     "vprintf vfprintf __printf_chk __fprintf_chk __vfprintf_chk __fread_chk __fgets_chk fflush "
     "fflush_unlocked fopen fopen64 fdopen fclose fseek fseeko fseeko64 ftell ftello ftello64 "
     "fgetws fputws fgetwc getwc fputwc putwc putwchar getchar_unlocked __fread_unlocked_chk "
     "__fgets_unlocked_chk __vprintf_chk rewind setvbuf opendir fdopendir readdir readdir64 "
     "closedir realpath __realpath_chk getcwd "
     "setenv unsetenv putenv setlocale textdomain bindtextdomain gettext dcgettext dcngettext "
     "strerror strftime localtime localtime_r gmtime gmtime_r mktime tzset"},
    {0, "feof ferror clearerr clearerr_unlocked fileno_unlocked strcoll_l strxfrm_l strtod_l "
        "strtof_l strtold_l nl_langinfo_l uselocale towlower_l towupper_l iswctype_l wctype "
        "wcswidth wcsnlen wcsxfrm iswdigit iswpunct iswgraph iswxdigit ffs __strlcpy_chk inet_ntop "
        "inet_pton fileno feof_unlocked ferror_unlocked flockfile funlockfile "
        "__fpending __freading dirfd atoi atol atoll atof strtol strtoul strtoll strtoull "
        "strtoimax strtoumax strtod strtof strtold __isoc23_strtol __isoc23_strtoul "
        "__isoc23_strtoll __isoc23_strtoull rand random rand_r drand48 lrand48 "
        "wcslen wcscmp wcsncmp wcschr wcsrchr wcscpy wcsncpy wcscoll wmemchr wmemcmp wmemcpy "
        "wmemmove wmemset wcwidth iswalnum iswalpha iswblank iswcntrl iswctype iswlower iswprint "
        "iswspace iswupper towlower towupper "
        "sigemptyset sigfillset sigaddset sigdelset sigismember sigaction signal sigprocmask "
        "pthread_sigmask getpid getppid getuid geteuid getgid getegid getpagesize getrlimit "
        "getrusage sched_yield isatty ioctl lseek lseek64 access faccessat stat stat64 lstat "
        "lstat64 fstat fstat64 fstatat fstatat64 statx readlink readlinkat dup dup2 pipe pipe2 "
        "unlink unlinkat mkdir rename chdir umask getxattr lgetxattr posix_fadvise epoll_ctl "
        "setsockopt getsockopt pthread_rwlock_init pthread_rwlock_destroy sem_init sem_destroy "
        "secure_getenv"},
    {LEAF_CANCELS, "read write pread pread64 pwrite pwrite64 readv writev __read_chk open open64 "
                   "openat openat64 __open_2 __open64_2 close fcntl fcntl64 recv recvfrom recvmsg "
                   "send sendto sendmsg"},
    {0, "acos asin atan atan2 cbrt ceil cos cosh erf exp exp2 expm1 floor fma fmax fmin fmod frexp "
        "hypot ldexp llrint llround log log10 log1p log2 lrint lround modf nearbyint pow rint "
        "round scalbn sin sincos sinh sqrt tan tanh trunc atan2f ceilf cosf expf floorf fmodf logf "
        "powf roundf sincosf sinf sqrtf tanf tanhf"},
};

static struct leaf_function functions[TALLY_LIMIT];
static struct map by_name;

static void add_family(const struct family *family)
{
    const char *names = family->names;
    for (size_t length; (length = strcspn(names, " ")); names += length + (names[length] == ' ')) {
        INVARIANT(by_name.count < TALLY_LIMIT, "each leaf function has a tally");
        char name[128];
        snprintf(name, sizeof name, "%s%.*s", family->prefix ? family->prefix : "", (int)length,
                 names);
        struct leaf_function *function = &functions[by_name.count];
        *function = (struct leaf_function){intern(name), (uint16_t)by_name.count,
                                           family->conditions, family->is_instant};
        map_put(&by_name, (uintptr_t)function->name, function);
    }
}

const struct leaf_function *leaf_functions(size_t *count)
{
    if (!by_name.count)
        for (size_t i = 0; i < COUNT_OF(families); i++)
            add_family(&families[i]);
    *count = by_name.count;
    return functions;
}

const struct leaf_function *leaf_function_named(const char *symbol)
{
    size_t count;
    leaf_functions(&count);
    return map_get(&by_name, (uintptr_t)symbol);
}
