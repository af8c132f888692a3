libxtrace_a_SOURCES += \
	src/agent/capture.c \
	src/agent/format.c \
	src/agent/inquiry.c
