libxtrace_a_SOURCES += \
	arch/abi.c \
	arch/abi.h \
	arch/i386/abi.c \
	arch/i386/i386.h \
	arch/i386/syscall_names.c \
	arch/x86_64/abi.c \
	arch/x86_64/syscall_names.c \
	arch/x86_64/x86_64.h
