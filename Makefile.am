# One non-recursive build. tools/list-sources finds most of the files to compile.
WARNINGS = -Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla -Wwrite-strings \
	-Wstrict-prototypes -Wmissing-prototypes -Wno-missing-field-initializers $(WERROR)
ARFLAGS = cr
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src -I$(srcdir) -I$(srcdir)/arch/$(PORT)
AM_CFLAGS = -std=gnu11 -fsigned-char $(WARNINGS)

bin_PROGRAMS = xtrace
xtrace_SOURCES = src/cli/main.c
xtrace_LDADD = libxtrace.a

# Everything but main, so that unit tests link against it.
noinst_LIBRARIES = libxtrace.a
libxtrace_a_SOURCES =
CLEANFILES =

# What `make check` runs. The end-to-end tests need more packages: see docs/testing.md.
TESTS = $(check_PROGRAMS)
LDADD = libxtrace.a -lcmocka

# Folders go into the tarball whole, so headers and data need no list.
EXTRA_DIST = .ci arch docs shell src tests tools \
	.clang-format .clang-tidy CHANGELOG.md LICENSE README.md dev packages.txt pyproject.toml
dist-hook:
	find $(distdir) \( -name __pycache__ -o -name .deps -o -name .dirstamp -o -name '*.o' \) \
		-prune -exec rm -rf {} +

include install.mk

include arch/local.mk
include src/agent/image.mk
include src/agent/local.mk
include src/decode/prototypes/shipped.mk
include src/standby/local.mk
include sources.mk
include tests/local.mk
include tests/fuzz/local.mk
include tests/differential/local.mk
