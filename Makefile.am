# One non-recursive build. Each directory lists the files to compile in local.mk.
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
include src/analysis/local.mk
include src/base/local.mk
include src/cli/local.mk
include src/decode/local.mk
include src/engine/local.mk
include src/event/local.mk
include src/kernel/local.mk
include src/output/local.mk
include src/probe/local.mk
include src/prototypes/local.mk
include src/standby/local.mk
include src/symbols/local.mk
include src/watch/local.mk
include tests/local.mk
include tests/fuzz/local.mk
