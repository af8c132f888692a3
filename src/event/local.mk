libxtrace_a_SOURCES += \
	src/event/call.c \
	src/event/event.c \
	src/event/sample.c
