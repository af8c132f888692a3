libxtrace_a_SOURCES += \
	src/agent/capture.h
libxtrace_a_SOURCES += src/agent/capture.c
libxtrace_a_SOURCES += src/agent/format.c src/agent/format.h
