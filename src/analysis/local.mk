libxtrace_a_SOURCES += \
	src/analysis/blockers.c \
	src/analysis/blockers.h \
	src/analysis/call_filter.h \
	src/analysis/call_tree.c \
	src/analysis/call_tree.h \
	src/analysis/histogram.c \
	src/analysis/histogram.h \
	src/analysis/lock_calls.c \
	src/analysis/lock_calls.h \
	src/analysis/lock_state.c \
	src/analysis/lock_state.h \
	src/analysis/locks.c \
	src/analysis/locks.h \
	src/analysis/outer_frames.c \
	src/analysis/outer_frames.h \
	src/analysis/path_frame.c \
	src/analysis/path_frame.h \
	src/analysis/path_reshape.c \
	src/analysis/path_reshape.h \
	src/analysis/path_table.c \
	src/analysis/path_table.h \
	src/analysis/path_tree.c \
	src/analysis/path_tree.h \
	src/analysis/stack_dump.c \
	src/analysis/stack_dump.h \
	src/analysis/summary.c \
	src/analysis/summary.h

libxtrace_a_SOURCES += \
	src/analysis/culprits.c \
	src/analysis/culprits.h \
	src/analysis/explanation.c \
	src/analysis/explanation.h \
	src/analysis/io_profile.c \
	src/analysis/io_profile.h \
	src/analysis/profile.c \
	src/analysis/profile.h \
	src/analysis/sample_path.c \
	src/analysis/sample_path.h
