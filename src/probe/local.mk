libxtrace_a_SOURCES += \
	src/probe/point.h

libxtrace_a_SOURCES += \
	src/probe/finder.h \
	src/probe/near_miss.h \
	src/probe/pattern.h
