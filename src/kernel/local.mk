libxtrace_a_SOURCES += \
	src/kernel/kernel_symbols.c \
	src/kernel/perf_events.c \
	src/kernel/perf_ring.c \
	src/kernel/sampled_cpu.c \
	src/kernel/sampled_stack.c \
	src/kernel/sampled_waits.c \
	src/kernel/sampler.c \
	src/kernel/scheduler.c \
	src/kernel/wait_reason.c
