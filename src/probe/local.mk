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
