libxtrace_a_SOURCES += \
	src/watch/canvas.c \
	src/watch/draw.c \
	src/watch/draw_table.c \
	src/watch/meter.c \
	src/watch/page.c \
	src/watch/page_calls.c \
	src/watch/page_cpu.c \
	src/watch/page_help.c \
	src/watch/page_io.c \
	src/watch/page_locks.c \
	src/watch/page_memory.c \
	src/watch/page_processes.c \
	src/watch/page_threads.c \
	src/watch/screen.c \
	src/watch/stack_rows.c \
	src/watch/table.c \
	src/watch/terminal.c
