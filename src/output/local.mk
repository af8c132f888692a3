libxtrace_a_SOURCES += \
	src/output/call_stack.c \
	src/output/escape.c \
	src/output/explanation_report.c \
	src/output/hex_dump.c \
	src/output/histogram_report.c \
	src/output/json.c \
	src/output/line_prefix.c \
	src/output/listing.c \
	src/output/live_json.c \
	src/output/live_ltrace.c \
	src/output/live_text.c \
	src/output/lock_json.c \
	src/output/lock_table.c \
	src/output/lock_text.c \
	src/output/ltrace_notation.c \
	src/output/memory_json.c \
	src/output/memory_text.c \
	src/output/open_calls.c \
	src/output/path_callgrind.c \
	src/output/path_folded.c \
	src/output/path_json.c \
	src/output/path_parts.c \
	src/output/path_pprof.c \
	src/output/path_stacks.c \
	src/output/path_svg.c \
	src/output/path_text.c \
	src/output/profile_report.c \
	src/output/protobuf.c \
	src/output/stack_json.c \
	src/output/stack_text.c \
	src/output/stream.c \
	src/output/summary_json.c \
	src/output/summary_ltrace.c \
	src/output/summary_table.c \
	src/output/summary_text.c \
	src/output/timeline.c \
	src/output/timestamp.c \
	src/output/value_json.c \
	src/output/value_text.c

# The assembler includes it, which the compiler does not report.
$(builddir)/src/output/path_svg.o: $(srcdir)/src/output/flame_graph.js
