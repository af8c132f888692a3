libxtrace_a_SOURCES += \
	src/output/call_stack.c \
	src/output/call_stack.h \
	src/output/color.h \
	src/output/escape.c \
	src/output/escape.h \
	src/output/flame_graph.js \
	src/output/hex_dump.c \
	src/output/hex_dump.h \
	src/output/histogram_report.c \
	src/output/histogram_report.h \
	src/output/json.c \
	src/output/json.h \
	src/output/line_prefix.c \
	src/output/line_prefix.h \
	src/output/listing.c \
	src/output/listing.h \
	src/output/live.h \
	src/output/live_json.c \
	src/output/live_text.c \
	src/output/lock_json.c \
	src/output/lock_report.h \
	src/output/lock_table.c \
	src/output/lock_table.h \
	src/output/lock_text.c \
	src/output/open_calls.c \
	src/output/open_calls.h \
	src/output/path_callgrind.c \
	src/output/path_folded.c \
	src/output/path_json.c \
	src/output/path_parts.c \
	src/output/path_parts.h \
	src/output/path_pprof.c \
	src/output/path_report.h \
	src/output/path_svg.c \
	src/output/path_text.c \
	src/output/protobuf.c \
	src/output/protobuf.h \
	src/output/stack_json.c \
	src/output/stack_report.h \
	src/output/stack_text.c \
	src/output/stream.c \
	src/output/stream.h \
	src/output/summary_json.c \
	src/output/summary_report.h \
	src/output/summary_table.c \
	src/output/summary_table.h \
	src/output/summary_text.c \
	src/output/timeline.c \
	src/output/timeline.h \
	src/output/timestamp.c \
	src/output/timestamp.h
libxtrace_a_SOURCES += \
	src/output/value_json.c \
	src/output/value_json.h \
	src/output/value_text.c \
	src/output/value_text.h

# The assembler includes it, which the compiler does not report.
$(builddir)/src/output/path_svg.o: $(srcdir)/src/output/flame_graph.js
libxtrace_a_SOURCES += \
	src/output/live_ltrace.c \
	src/output/ltrace_notation.c \
	src/output/ltrace_notation.h \
	src/output/summary_ltrace.c

libxtrace_a_SOURCES += \
	src/output/explanation_report.c \
	src/output/explanation_report.h \
	src/output/profile_report.c \
	src/output/profile_report.h
