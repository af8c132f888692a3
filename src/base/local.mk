libxtrace_a_SOURCES += \
	src/base/alloc.c \
	src/base/alloc.h \
	src/base/arena.c \
	src/base/arena.h \
	src/base/buffer.c \
	src/base/buffer.h \
	src/base/clock.c \
	src/base/clock.h \
	src/base/cursor.c \
	src/base/cursor.h \
	src/base/error.c \
	src/base/error.h \
	src/base/intern.c \
	src/base/intern.h \
	src/base/map.c \
	src/base/map.h \
	src/base/number_set.h \
	src/base/procfs.c \
	src/base/procfs.h \
	src/base/search.h \
	src/base/types.h \
	src/base/vec.c \
	src/base/vec.h
