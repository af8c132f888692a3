libxtrace_a_SOURCES += \
	src/prototypes/bind.c \
	src/prototypes/builtin_types.c \
	src/prototypes/describe.c \
	src/prototypes/dwarf_entry.c \
	src/prototypes/dwarf_place.c \
	src/prototypes/dwarf_prototype.c \
	src/prototypes/dwarf_type.c \
	src/prototypes/format_type.c \
	src/prototypes/lenses.c \
	src/prototypes/library.c \
	src/prototypes/parse_item.c \
	src/prototypes/parse_type.c \
	src/prototypes/parser.c \
	src/prototypes/prototype.c \
	src/prototypes/shipped.S

SHIPPED_PROTOTYPES = \
	src/prototypes/shipped/libc.conf \
	src/prototypes/shipped/libm.conf \
	src/prototypes/shipped/probes.conf \
	src/prototypes/shipped/pthreads.conf \
	src/prototypes/shipped/types.conf
src/prototypes/shipped.$(OBJEXT): $(SHIPPED_PROTOTYPES)
AM_CCASFLAGS = -Wa,-I$(srcdir)
