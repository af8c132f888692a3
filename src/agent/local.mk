libxtrace_a_SOURCES += \
	src/agent/capture.h
