libxtrace_a_SOURCES += \
	src/symbols/address_space.c \
	src/symbols/code_steps.c \
	src/symbols/debug_file.c \
	src/symbols/demangle.c \
	src/symbols/dwarf_open.c \
	src/symbols/dynamic.c \
	src/symbols/elf_image.c \
	src/symbols/expression.c \
	src/symbols/frame_index.c \
	src/symbols/frame_pointer.c \
	src/symbols/frame_size.c \
	src/symbols/function_list.c \
	src/symbols/go_table.c \
	src/symbols/import_sites.c \
	src/symbols/locate.c \
	src/symbols/mappings.c \
	src/symbols/needed.c \
	src/symbols/object_file.c \
	src/symbols/perf_map.c \
	src/symbols/source.c \
	src/symbols/symbol_table.c \
	src/symbols/unwind.c \
	src/symbols/unwind_rule.c \
	src/symbols/usdt_notes.c
