#include "cli/version.h"

#include "configured.h"

static void add_compiler(struct buffer *out)
{
#ifdef __clang__
    buffer_printf(out, " clang %d.%d", __clang_major__, __clang_minor__);
#else
    buffer_printf(out, " gcc %d.%d", __GNUC__, __GNUC_MINOR__);
#endif
}

void version_describe(struct buffer *out, const struct personality *personality)
{
    /* Scripts take the last word of strace's first line, and look for features in its last. */
    if (personality == &strace_personality)
        buffer_add(out, "strace -- version 7.2\n");
    if (personality != &xtrace_personality)
        buffer_printf(out, "%s -- provided by ", personality->name);
    buffer_add(out, "xtrace " PACKAGE_VERSION "\nTraces:");
    for (size_t i = 0; i < abi_count; i++)
        buffer_printf(out, " %s", abis[i]->name);
    buffer_add(out, "\nProbes in the process:");
    for (size_t i = 0; i < abi_count; i++)
        if (abis[i]->agent)
            buffer_printf(out, " %s", abis[i]->name);
    buffer_add(out, "\nStands in for:");
    for (const struct personality *const *other = stand_ins; *other; other++)
        buffer_printf(out, " %s", (*other)->name);
    buffer_add(out, "\nFormats:");
    for (const struct keyword *format = format_names; format->word; format++)
        buffer_printf(out, " %s", format->word);
    buffer_add(out, "\nLibraries: " LINKED_LIBRARIES "\nCompiler:");
    add_compiler(out);
    buffer_add_char(out, '\n');
    if (personality == &strace_personality)
        buffer_printf(out,
                      "\nOptional features enabled: stack-trace=libdw stack-demangle%s secontext\n",
                      abi_count > 1 ? " m32-mpers no-mx32-mpers" : "");
}
