# The standby runs in the target, so it is built as the agent is: see src/agent/image.mk.
STANDBY_CODE = \
	src/standby/check_in.c \
	src/standby/heal.c \
	src/standby/on_signal.c
STANDBY_INCLUDES = \
	arch/finisher.h \
	src/agent/offsets.h \
	src/standby/action.h \
	src/standby/layout.h \
	src/standby/offsets.h \
	src/standby/standby.h \
	src/standby/standby.ld
STANDBY_LINKING = -nostdlib -static -Wl,--build-id=none -Wl,-e,0 \
	-Wl,-T,$(srcdir)/src/standby/standby.ld

if PORT_X86_64
standby.bin: arch/$(PORT)/standby_entry.S arch/$(PORT)/standby_machine.h $(STANDBY_CODE) \
		$(STANDBY_INCLUDES)
	$(AM_V_GEN)$(CC) $(AM_CPPFLAGS) $(AM_CFLAGS) $(AGENT_COMPILING) -Os $(STANDBY_LINKING) \
		-o standby.elf $(srcdir)/arch/$(PORT)/standby_entry.S $(STANDBY_CODE:%=$(srcdir)/%) && \
		$(OBJCOPY) -O binary -j .image standby.elf $@

libxtrace_a_SOURCES += src/standby/image.S
src/standby/image.$(OBJEXT): standby.bin
endif
CLEANFILES += standby.bin standby.elf
