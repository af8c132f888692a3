# Unit tests. To add one, write tests/unit/test_NAME.c and give it a line here.
check_PROGRAMS =
check_PROGRAMS += tests/unit/test_buffer
check_PROGRAMS += tests/unit/test_error
check_PROGRAMS += tests/unit/test_formats
check_PROGRAMS += tests/unit/test_map
check_PROGRAMS += tests/unit/test_procfs
check_PROGRAMS += tests/unit/test_vec
check_PROGRAMS += tests/unit/test_cursor
check_PROGRAMS += tests/unit/test_pattern
check_PROGRAMS += tests/unit/test_symbols
check_PROGRAMS += tests/unit/test_command_plans
check_PROGRAMS += tests/unit/test_prototypes
check_PROGRAMS += tests/unit/test_decode
check_PROGRAMS += tests/unit/test_bpf_filter
check_PROGRAMS += tests/unit/test_placement
check_PROGRAMS += tests/unit/test_x86_relocate
check_PROGRAMS += tests/unit/test_input_limits
