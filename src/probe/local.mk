libxtrace_a_SOURCES += \
	src/probe/point.h

libxtrace_a_SOURCES += \
	src/probe/find_functions.c \
	src/probe/find_library_calls.c \
	src/probe/find_usdt_probes.c \
	src/probe/finder.c \
	src/probe/finder.h \
	src/probe/finder_parts.h \
	src/probe/near_miss.c \
	src/probe/near_miss.h \
	src/probe/pattern.c \
	src/probe/pattern.h \
	src/probe/unmatched.c

libxtrace_a_SOURCES += \
	src/probe/arenas.c \
	src/probe/arenas.h \
	src/probe/code_pages.c \
	src/probe/code_pages.h \
	src/probe/detours.c \
	src/probe/detours.h \
	src/probe/jumps.c \
	src/probe/jumps.h \
	src/probe/modules.c \
	src/probe/modules.h \
	src/probe/operand.h \
	src/probe/placement.c \
	src/probe/placement.h \
	src/probe/returns.c \
	src/probe/returns.h \
	src/probe/sites.c \
	src/probe/sites.h
libxtrace_a_SOURCES += src/probe/ltrace_filter.c src/probe/ltrace_filter.h
