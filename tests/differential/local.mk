# The differential tester builds this when it runs.
EXTRA_PROGRAMS += tests/differential/describe
CLEANFILES += tests/differential/describe
tests_differential_describe_LDADD = libxtrace.a
