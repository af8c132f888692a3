libxtrace_a_SOURCES += \
	arch/abi.c \
	arch/abi.h \
	arch/i386/abi.c \
	arch/i386/i386.h \
	arch/i386/syscall_names.c \
	arch/x86_64/abi.c \
	arch/x86_64/syscall_names.c \
	arch/x86_64/x86_64.h

libxtrace_a_SOURCES += \
	arch/i386/linkage.c \
	arch/i386/unwind.c \
	arch/linkage.h \
	arch/unwind.h \
	arch/x86_64/linkage.c \
	arch/x86_64/unwind.c \
	arch/x86_64/x86_errno.c \
	arch/x86_64/x86_linkage.h \
	arch/x86_64/x86_operand.c \
	arch/x86_64/x86_scan.c \
	arch/x86_64/x86_step.c
libxtrace_a_SOURCES += \
	arch/i386/layouts.c \
	arch/layouts.h \
	arch/x86_64/layouts.c

libxtrace_a_SOURCES += \
	arch/agent.h \
	arch/code.h \
	arch/cpu.h \
	arch/i386/cpu.c \
	arch/x86_64/agent_machine.h \
	arch/x86_64/cpu.c \
	arch/x86_64/hooks.c \
	arch/x86_64/x86_cpu.h \
	arch/x86_64/x86_registers.c \
	arch/x86_64/x86_relocate.c
libxtrace_a_SOURCES += \
	arch/calling.h \
	arch/i386/calling.c \
	arch/x86_64/calling.c \
	arch/x86_64/x86_float.h

libxtrace_a_SOURCES += \
	arch/i386/subcalls.c \
	arch/subcalls.h
