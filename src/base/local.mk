libxtrace_a_SOURCES += \
	src/base/alloc.c \
	src/base/arena.c \
	src/base/buffer.c \
	src/base/clock.c \
	src/base/cursor.c \
	src/base/descriptors.c \
	src/base/error.c \
	src/base/intern.c \
	src/base/map.c \
	src/base/procfs.c \
	src/base/search.c \
	src/base/time_namespace.c \
	src/base/vec.c
