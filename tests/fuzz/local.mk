# The libFuzzer targets. Only `./dev fuzz` builds them, with clang, in a tree of their own.
FUZZERS = \
	tests/fuzz/arguments \
	tests/fuzz/elf \
	tests/fuzz/netlink \
	tests/fuzz/ioctls \
	tests/fuzz/patterns \
	tests/fuzz/prototypes \
	tests/fuzz/recording \
	tests/fuzz/records
EXTRA_PROGRAMS = $(FUZZERS)
EXTRA_LIBRARIES = tests/fuzz/libfuzz.a
CLEANFILES += $(FUZZERS) $(EXTRA_LIBRARIES)

tests_fuzz_libfuzz_a_SOURCES = tests/fuzz/fuzz.c tests/fuzz/fuzz.h
FUZZER_LIBS = tests/fuzz/libfuzz.a libxtrace.a -ljansson
tests_fuzz_arguments_LDADD = $(FUZZER_LIBS)
tests_fuzz_elf_LDADD = $(FUZZER_LIBS)
tests_fuzz_netlink_LDADD = $(FUZZER_LIBS)
tests_fuzz_ioctls_LDADD = $(FUZZER_LIBS)
tests_fuzz_patterns_LDADD = $(FUZZER_LIBS)
tests_fuzz_prototypes_LDADD = $(FUZZER_LIBS)
tests_fuzz_recording_LDADD = $(FUZZER_LIBS)
tests_fuzz_records_LDADD = $(FUZZER_LIBS)

.PHONY: fuzzers
fuzzers: tests/fuzz/damaged_stacks
	$(MAKE) $(AM_MAKEFLAGS) LDFLAGS='$(LDFLAGS) -fsanitize=fuzzer' $(FUZZERS)

# This one has a main of its own, as its input is a running process.
EXTRA_PROGRAMS += tests/fuzz/damaged_stacks
CLEANFILES += tests/fuzz/damaged_stacks
tests_fuzz_damaged_stacks_LDADD = libxtrace.a
