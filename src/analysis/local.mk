libxtrace_a_SOURCES += \
	src/analysis/blockers.c \
	src/analysis/blockers.h \
	src/analysis/call_filter.h \
	src/analysis/histogram.c \
	src/analysis/histogram.h \
	src/analysis/path_frame.h \
	src/analysis/path_table.h \
	src/analysis/path_tree.h \
	src/analysis/stack_dump.c \
	src/analysis/stack_dump.h \
	src/analysis/summary.c \
	src/analysis/summary.h
