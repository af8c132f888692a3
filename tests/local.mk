# Unit tests. To add one, write tests/unit/test_NAME.c and give it a line here.
check_PROGRAMS = \
	tests/unit/test_a64_linkage \
	tests/unit/test_blend \
	tests/unit/test_bpf_filter \
	tests/unit/test_buffer \
	tests/unit/test_command_plans \
	tests/unit/test_core_kinds \
	tests/unit/test_cursor \
	tests/unit/test_decode \
	tests/unit/test_engine \
	tests/unit/test_error \
	tests/unit/test_formats \
	tests/unit/test_incident_views \
	tests/unit/test_input_limits \
	tests/unit/test_ledger \
	tests/unit/test_map \
	tests/unit/test_pattern \
	tests/unit/test_placement \
	tests/unit/test_procfs \
	tests/unit/test_prototypes \
	tests/unit/test_rings \
	tests/unit/test_summary \
	tests/unit/test_symbols \
	tests/unit/test_ticks \
	tests/unit/test_vec \
	tests/unit/test_views
# On any host: the moved code runs in a model.
check_PROGRAMS += tests/unit/test_aarch64_relocate
tests_unit_test_aarch64_relocate_SOURCES = tests/unit/test_aarch64_relocate.c arch/aarch64/relocate.c
if PORT_X86_64
check_PROGRAMS += tests/unit/test_x86_decode tests/unit/test_x86_operands \
	tests/unit/test_x86_relocate
endif

tests_unit_test_a64_linkage_SOURCES = \
	arch/aarch64/a64_operand.c \
	arch/aarch64/a64_step.c \
	tests/unit/test_a64_linkage.c
