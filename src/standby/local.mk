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
STANDBY_BUILDING = $(AM_CPPFLAGS) $(AM_CFLAGS) $(AGENT_COMPILING) -Os -nostdlib -static \
	-Wl,--build-id=none -Wl,-e,0 -Wl,-T,$(srcdir)/src/standby/standby.ld \
	$(STANDBY_CODE:%=$(srcdir)/%)

if PORT_X86_64
standby_x86_64.bin: arch/x86_64/standby_entry.S arch/x86_64/standby_machine.h \
		arch/x86_64/x86_standby.h $(STANDBY_CODE) $(STANDBY_INCLUDES)
	$(AM_V_GEN)$(CC) $(srcdir)/arch/x86_64/standby_entry.S $(STANDBY_BUILDING) \
		-o standby_x86_64.elf && $(OBJCOPY) -O binary -j .image standby_x86_64.elf $@

# It needs only the kernel's headers, which serve both ABIs, so no 32-bit library need be there.
standby_i386.bin: arch/i386/standby_entry.S arch/i386/standby_machine.h \
		arch/x86_64/x86_standby.h $(STANDBY_CODE) $(STANDBY_INCLUDES)
	$(AM_V_GEN)$(CC) -m32 -I$(srcdir)/arch/i386 -idirafter /usr/include/x86_64-linux-gnu \
		$(srcdir)/arch/i386/standby_entry.S $(STANDBY_BUILDING) \
		-o standby_i386.elf && $(OBJCOPY) -O binary -j .image standby_i386.elf $@

STANDBY_IMAGES = standby_x86_64.bin standby_i386.bin
endif

if PORT_AARCH64
# The compiler's helpers for atomics would need a library.
standby_aarch64.bin: arch/aarch64/standby_entry.S arch/aarch64/standby_machine.h \
		arch/aarch64/go_back.inc arch/aarch64/spill.h $(STANDBY_CODE) $(STANDBY_INCLUDES)
	$(AM_V_GEN)$(CC) -mno-outline-atomics $(srcdir)/arch/aarch64/standby_entry.S \
		$(STANDBY_BUILDING) -o standby_aarch64.elf && \
		$(OBJCOPY) -O binary -j .image standby_aarch64.elf $@

STANDBY_IMAGES = standby_aarch64.bin
endif

libxtrace_a_SOURCES += src/standby/image.S
src/standby/image.$(OBJEXT): $(STANDBY_IMAGES)
CLEANFILES += $(STANDBY_IMAGES) $(STANDBY_IMAGES:.bin=.elf)
