libxtrace_a_SOURCES += \
	src/probe/arenas.c \
	src/probe/code_pages.c \
	src/probe/detours.c \
	src/probe/find_functions.c \
	src/probe/find_library_calls.c \
	src/probe/find_syscalls.c \
	src/probe/find_usdt_probes.c \
	src/probe/finder.c \
	src/probe/foreign_breakpoints.c \
	src/probe/function_code.c \
	src/probe/history.c \
	src/probe/jumps.c \
	src/probe/leaf_functions.c \
	src/probe/ltrace_filter.c \
	src/probe/modules.c \
	src/probe/near_miss.c \
	src/probe/pattern.c \
	src/probe/placement.c \
	src/probe/returns.c \
	src/probe/sites.c \
	src/probe/staging.c \
	src/probe/unmatched.c \
	src/probe/wrapping.c \
	src/probe/write_batch.c
