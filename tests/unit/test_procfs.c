#include "unit.h"

#include "host/procfs.h"

#include <limits.h>
#include <unistd.h>

TEST(a_field_matches_only_its_whole_key)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    buffer_add(&text, "Name:\tPid: 1\nPPid:\t2\nPidfd:\t3\nPid:\t4\nSigBlk :\t00ff");
    assert_int_equal(procfs_number(&text, "Pid", 10), 4);
    assert_int_equal(procfs_number(&text, "SigBlk", 16), 255);
    assert_null(procfs_field(&text, "Sig"));
}

TEST(describes_this_process)
{
    pid_list threads = {0};
    assert_true(procfs_threads(getpid(), &threads));
    assert_int_equal(threads.count, 1);
    vec_for_each (tid, &threads)
        assert_string_equal(procfs_comm(*tid), "test_procfs");
    vec_deinit(&threads);
}

TEST(a_missing_process_is_an_ordinary_failure)
{
    pid_list threads = {0};
    assert_false(procfs_threads(INT_MAX, &threads));
    assert_string_equal(procfs_comm(INT_MAX), "?");
}

RUN_TESTS(cmocka_unit_test(a_field_matches_only_its_whole_key),
          cmocka_unit_test(describes_this_process),
          cmocka_unit_test(a_missing_process_is_an_ordinary_failure))
