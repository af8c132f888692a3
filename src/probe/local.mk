libxtrace_a_SOURCES += \
	src/probe/point.h
