libxtrace_a_SOURCES += \
	src/output/color.h \
	src/output/escape.c \
	src/output/escape.h \
	src/output/json.c \
	src/output/json.h \
	src/output/live.h \
	src/output/stream.c \
	src/output/stream.h \
	src/output/summary_report.h \
	src/output/timestamp.c \
	src/output/timestamp.h
