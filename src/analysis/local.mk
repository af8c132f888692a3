libxtrace_a_SOURCES += \
	src/analysis/call_filter.h \
	src/analysis/histogram.c \
	src/analysis/histogram.h \
	src/analysis/summary.c \
	src/analysis/summary.h
