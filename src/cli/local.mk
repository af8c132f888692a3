libxtrace_a_SOURCES += \
	src/cli/injection.h \
	src/cli/option_table.h \
	src/cli/option_values.h \
	src/cli/options.h \
	src/cli/personality.h \
	src/cli/syscall_set.h \
	src/cli/view.h
