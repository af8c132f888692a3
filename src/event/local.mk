libxtrace_a_SOURCES += \
	src/event/call.c \
	src/event/call.h \
	src/event/event.c \
	src/event/event.h \
	src/event/memory.h \
	src/event/sample.c \
	src/event/sample.h
