/* The test looks at its own process, and at damaged copies of a small program. */
#include "base/buffer.h"
#include "symbols/address_space.h"
#include "symbols/elf/function_list.h"
#include "symbols/elf/import_sites.h"
#include "symbols/locate.h"
#include "symbols/object_parts.h"
#include "symbols/unwind/unwind_rule.h"
#include "unit.h"

#include <errno.h>
#include <unistd.h>

int own_variable[4];

TEST(finds_its_own_code_and_data)
{
    struct address_space *space = address_space_create(getpid());
    target_addr function = (uintptr_t)address_space_create;
    const struct module *module = address_space_module_at(space, function + 1);
    assert_true(module->is_main && module->is_patchable);
    target_addr start;
    target_addr end;
    assert_true(module_function_bounds(module, function + 1, &start, &end));
    assert_int_equal(start, function);
    assert_string_equal(locate_code(space, function + 1)->function, "address_space_create");
    assert_string_equal(locate_return(space, end)->function, "address_space_create");

    const struct location *data = locate_data(space, (uintptr_t)&own_variable[1]);
    assert_string_equal(data->function, "own_variable");
    assert_int_equal(data->offset, sizeof(int));
    assert_null(locate_data(space, (uintptr_t)&start)->function);
    address_space_destroy(space);
}

TEST(finds_errno)
{
    struct address_space *space = address_space_create(getpid());
    int64_t offset;
    assert_true(address_space_errno_offset(space, &offset));
    assert_ptr_equal((char *)__builtin_thread_pointer() + offset, &errno);
    address_space_destroy(space);
}

/* Reads all that there is, and returns how many sites it found. */
static size_t read_everything(struct object_file *file)
{
    size_t count;
    dynamic_imports(file, &count);
    AUTO_FREE bool *wanted = xcalloc(count + 1, sizeof *wanted);
    memset(wanted, true, count);
    import_site_list sites = {0};
    find_import_sites(file, wanted, &sites);
    vec_for_each (site, &sites)
        assert_non_null(elf_image_code_segment_at(&file->image, site->address));

    CLEANUP(function_list_deinit) struct function_list functions;
    function_list_init(&functions, file);
    vec_for_each (name, &functions.names) {
        target_addr entry;
        if (function_entry_of(file, name, &entry) == FUNCTION_CALLED)
            assert_non_null(unwind_rule_at(file, entry + 1, true));
    }
    count = sites.count;
    vec_deinit(&sites);
    return count;
}

TEST(survives_damaged_files)
{
    CLEANUP(buffer_deinit) struct buffer original = {0};
    assert_true(buffer_add_file(&original, "/bin/true"));
    unsigned seed = 1;
    size_t still_useful = 0;
    for (int round = 0; round < 300; round++) {
        size_t size = round % 5 ? original.length : (size_t)rand_r(&seed) % original.length + 1;
        uint8_t *bytes = xmemdup(original.data, size);
        /* The tables lie at the two ends. */
        for (int damage = 0; damage < 24; damage++) {
            size_t distance = (size_t)rand_r(&seed) % min_u64(size, 1024U << damage % 6);
            bytes[damage % 3 ? distance : size - 1 - distance] = (uint8_t)rand_r(&seed);
        }
        still_useful += read_everything(object_file_from_bytes(bytes, size, "damaged")) > 0;
    }
    assert_in_range(still_useful, 30, 290);
}

RUN_TESTS(cmocka_unit_test(finds_its_own_code_and_data), cmocka_unit_test(finds_errno),
          cmocka_unit_test(survives_damaged_files))
