libxtrace_a_SOURCES += \
	src/analysis/allocation_calls.c \
	src/analysis/allocations.c \
	src/analysis/blockers.c \
	src/analysis/call_tree.c \
	src/analysis/culprits.c \
	src/analysis/explanation.c \
	src/analysis/histogram.c \
	src/analysis/holdings.c \
	src/analysis/io_profile.c \
	src/analysis/ledger.c \
	src/analysis/lock_calls.c \
	src/analysis/lock_state.c \
	src/analysis/locks.c \
	src/analysis/mapping_calls.c \
	src/analysis/outer_frames.c \
	src/analysis/path_frame.c \
	src/analysis/path_reshape.c \
	src/analysis/path_table.c \
	src/analysis/path_tree.c \
	src/analysis/profile.c \
	src/analysis/region.c \
	src/analysis/region_survey.c \
	src/analysis/regions.c \
	src/analysis/sample_path.c \
	src/analysis/stack_dump.c \
	src/analysis/summary.c
