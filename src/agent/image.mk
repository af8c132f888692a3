# The agent runs in the target, so it is built apart: freestanding, with none of the user's flags.
AGENT_CODE = \
	arch/$(PORT)/agent_entry.S \
	src/agent/call_hooks.c \
	src/agent/capture.c \
	src/agent/format.c \
	src/agent/inquiry.c \
	src/agent/path_hooks.c \
	src/agent/record.c \
	src/agent/signal_hooks.c \
	src/agent/syscall_hooks.c \
	src/agent/walk.c
AGENT_INCLUDES = \
	$(wildcard $(srcdir)/arch/$(PORT)/*.h $(srcdir)/arch/$(PORT)/*.inc) \
	arch/abi.h \
	arch/operand.h \
	src/agent/agent.h \
	src/agent/capture.h \
	src/agent/fingerprint.h \
	src/agent/format.h \
	src/agent/inquiry.h \
	src/agent/layout.h \
	src/agent/offsets.h \
	src/agent/path_board.h \
	src/agent/short_counts.h \
	src/model/call.h \
	src/model/operand.h \
	src/model/point.h \
	src/standby/action.h \
	src/standby/layout.h \
	src/standby/offsets.h
AGENT_COMPILING = -O2 -fPIE -ffreestanding -fno-builtin -mgeneral-regs-only -fno-stack-protector \
	-fno-asynchronous-unwind-tables -fcf-protection=none -fno-strict-aliasing -fno-jump-tables \
	-fvisibility=hidden -U_FORTIFY_SOURCE
AGENT_LINKING = -nostdlib -static -Wl,--build-id=none -Wl,-e,0 -Wl,-T,$(srcdir)/src/agent/agent.ld

agent.bin: $(AGENT_CODE) $(AGENT_INCLUDES) src/agent/agent.ld
	$(AM_V_GEN)$(CC) $(AM_CPPFLAGS) $(AM_CFLAGS) $(AGENT_COMPILING) \
		$(AGENT_LINKING) -o agent.elf $(AGENT_CODE:%=$(srcdir)/%) && \
		$(OBJCOPY) -O binary -j .image agent.elf $@

libxtrace_a_SOURCES += src/agent/image.S
src/agent/image.$(OBJEXT): agent.bin
CLEANFILES += agent.bin agent.elf
