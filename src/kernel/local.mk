libxtrace_a_SOURCES += \
	src/kernel/counter_names.c \
	src/kernel/counters.c \
	src/kernel/event_choice.c \
	src/kernel/hit.c \
	src/kernel/hit_values.c \
	src/kernel/kernel_symbols.c \
	src/kernel/lifeline.c \
	src/kernel/pagemap.c \
	src/kernel/machine_syscalls.c \
	src/kernel/perf_events.c \
	src/kernel/perf_refusal.c \
	src/kernel/perf_ring.c \
	src/kernel/perf_rings.c \
	src/kernel/perf_scope.c \
	src/kernel/recorder.c \
	src/kernel/recorder_records.c \
	src/kernel/sampled_cpu.c \
	src/kernel/sampled_stack.c \
	src/kernel/sampled_waits.c \
	src/kernel/sampler.c \
	src/kernel/scheduler.c \
	src/kernel/thread_table.c \
	src/kernel/tracefs.c \
	src/kernel/tracepoints.c \
	src/kernel/wait_reason.c
