libxtrace_a_SOURCES += \
	src/agent/capture.h
libxtrace_a_SOURCES += src/agent/capture.c
