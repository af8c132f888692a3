libxtrace_a_SOURCES += \
	src/kernel/kernel_symbols.c \
	src/kernel/kernel_symbols.h \
	src/kernel/perf_events.c \
	src/kernel/perf_events.h \
	src/kernel/perf_ring.c \
	src/kernel/perf_ring.h \
	src/kernel/sampled_cpu.c \
	src/kernel/sampled_stack.c \
	src/kernel/sampled_waits.c \
	src/kernel/sampler.c \
	src/kernel/sampler.h \
	src/kernel/sampler_parts.h \
	src/kernel/scheduler.c \
	src/kernel/scheduler.h \
	src/kernel/wait_reason.c \
	src/kernel/wait_reason.h
