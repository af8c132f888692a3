#include "agent/inquiry.h"
#include "unit.h"

#include "decode/rows.h"
#include "report/value_json.h"
#include "report/value_text.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    COPY_ROOM = 64 * 1024
};

/* This process's memory, as a stopped thread's is read. */
static size_t read_own(UNUSED const struct memory *self, target_addr address, void *out,
                       size_t size)
{
    size_t done = 0;
    while (done < size) {
        size_t piece = min_u64(size - done, PAGE - (address + done) % PAGE);
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        struct iovec remote = {(void *)(address + done), piece};
        struct iovec local = {(char *)out + done, piece};
        if (process_vm_readv(getpid(), &local, 1, &remote, 1, 0) != (ssize_t)piece)
            break;
        done += piece;
    }
    return done;
}

static const struct memory own_memory = {read_own};

struct copies {
    struct memory memory;
    const uint8_t *end;
    uint8_t bytes[COPY_ROOM];
};

static size_t read_copies(const struct memory *self, target_addr address, void *out, size_t size)
{
    const struct copies *copies = CONTAINER_OF(self, struct copies, memory);
    size_t best = 0;
    struct capture_chunk chunk;
    for (const uint8_t *at = copies->bytes; at < copies->end; at += align_up(chunk.size, 8)) {
        memcpy(&chunk, at, sizeof chunk);
        at += sizeof chunk;
        uint64_t offset = address - chunk.address;
        if (offset < chunk.size && min_u64(chunk.size - offset, size) > best) {
            best = min_u64(chunk.size - offset, size);
            memcpy(out, at + offset, best);
        }
    }
    return best;
}

static struct callee *describe(const struct abi *abi, int number, struct decode_options options)
{
    struct callee *callee = callee_create(CALL_SYSCALL, abi_syscall_name(abi, number), "", abi);
    callee->number = number;
    decode_describe_syscall(callee, &options);
    return callee;
}

static struct callee *describe_named(const char *name)
{
    return describe(abis[0], abi_syscall_number(abis[0], name),
                    (struct decode_options){DEFAULT_STRING_LIMIT});
}

static void decode_both_halves(struct decoded_call *decoded, struct call *call,
                               const struct memory *at_entry, const struct memory *at_exit)
{
    struct thread thread = {.pid = getpid(), .tid = getpid(), .abi = call->callee->abi};
    call->outcome = CALL_RETURNED;
    decode_entry(decoded, &(struct event){EVENT_CALL_ENTER, 0, &thread, at_entry, .call = call});
    decode_exit(decoded, &(struct event){EVENT_CALL_EXIT, 0, &thread, at_exit, .call = call});
}

static const char *as_text(struct buffer *out, struct call *call, const struct memory *at_entry,
                           const struct memory *at_exit)
{
    CLEANUP(decoded_call_deinit) struct decoded_call decoded = {0};
    decode_both_halves(&decoded, call, at_entry, at_exit);
    out->length = 0;
    call_text_entry_arguments(out, &decoded, &(struct text_style){0});
    call_text_exit_arguments(out, &decoded, &(struct text_style){0});
    buffer_add(out, " = ");
    call_text_result(out, &decoded, &(struct text_style){0});
    return buffer_text(out);
}

/* False if the call would take a stop. */
static bool run_plan(const struct call *call, bool at_exit, struct copies *copies)
{
    const struct callee *callee = call->callee;
    const struct capture_plan *plan =
        capture_choose(callee->plans, callee->plan_count, call->words.integers);
    static struct inquirer inquirer = {.is_allowed = true};
    copies->memory.read = read_copies;
    copies->end = plan ? capture_run(plan, at_exit, &call->words, &inquirer, copies->bytes,
                                     copies->bytes + COPY_ROOM)
                       : NULL;
    return copies->end != NULL;
}

static struct copies entry_copies, exit_copies;

TEST(every_syscall_has_a_typed_row)
{
    CLEANUP(buffer_deinit) struct buffer missing = {0};
    for (size_t i = 0; i < abi_count; i++)
        for (uint64_t number = 0; number < SYSCALL_NUMBER_LIMIT; number++)
            if (abi_syscall_name(abis[i], number) && !syscall_row(abis[i], number))
                buffer_printf(&missing, "%s@%s ", abi_syscall_name(abis[i], number), abis[i]->name);
    assert_string_equal(buffer_text(&missing), "");
}

TEST(hot_calls_need_no_stop)
{
    static const char *const names[] = {
        "read",           "write",           "readv",      "writev",      "pread64",
        "openat",         "close",           "newfstatat", "statx",       "getdents64",
        "fcntl",          "futex",           "epoll_wait", "epoll_pwait", "epoll_ctl",
        "poll",           "ppoll",           "select",     "pselect6",    "mmap",
        "rt_sigprocmask", "clock_nanosleep", "recvfrom",   "sendto"};
    static uint64_t zeroes[PAGE];
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct call call = {describe_named(names[i])};
        const struct field *parameter = syscall_row(abis[0], call.callee->number)->call->fields;
        for (size_t n = 0; parameter[n].type && n < SYSCALL_ARG_COUNT; n++)
            if (parameter[n].type->kind == TYPE_POINTER && !(parameter[n].flags & FIELD_HIDDEN))
                call.words.integers[n] = (uintptr_t)zeroes;
        if (!run_plan(&call, false, &entry_copies) || !run_plan(&call, true, &exit_copies))
            fail_msg("%s takes a stop", names[i]);
    }
}

TEST(the_pool_holds_the_plans_of_every_syscall)
{
    const struct decode_options fullest = {.string_limit = DEFAULT_STRING_LIMIT,
                                           .unabbreviated = true,
                                           .fd_details = FD_DETAIL_PATH,
                                           .reads_operands = true,
                                           .resolves_descriptors = true};
    size_t plans = 0;
    for (uint64_t number = 0; number < SYSCALL_NUMBER_LIMIT; number++) {
        struct callee *callee = callee_create(CALL_SYSCALL, "any", "kernel", abis[0]);
        callee->number = number;
        decode_describe_syscall(callee, &fullest);
        plans += callee->plan_count;
    }
    /* The rest is for hooks. */
    assert_in_range(plans * sizeof(struct capture_plan), 1, AGENT_POOL_FOR_SYSCALLS / 4 * 3);
}

static void *map_before_guard(size_t size)
{
    char *pages =
        mmap(NULL, size + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(mprotect(pages + size, PAGE, PROT_NONE), 0);
    return pages;
}

static uint64_t next_random(uint64_t *seed)
{
    *seed = *seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return *seed >> 33;
}

/* Mostly small numbers, as lengths and commands are, and pointers to more of the same. */
static uint64_t random_word(uint64_t *seed, const uint64_t *pool, size_t count)
{
    switch (next_random(seed) % 6) {
    case 0:
        return 0;
    case 1:
        return next_random(seed) % 20;
    case 2:
        return next_random(seed) % 140;
    default:
        return (uintptr_t)&pool[next_random(seed) % count];
    }
}

static sigjmp_buf before_fault;

static void leave_plan(UNUSED int signal)
{
    siglongjmp(before_fault, 1);
}

/* As for the agent, a fault means that the call takes a stop. */
static bool run_plans_safely(const struct call *call)
{
    if (sigsetjmp(before_fault, 1))
        return false;
    return run_plan(call, false, &entry_copies) && run_plan(call, true, &exit_copies);
}

TEST(a_plan_copies_all_that_the_decoder_reads)
{
    enum {
        POOL_WORDS = 2048,
        ROUNDS = 150
    };
    uint64_t *pool = map_before_guard(POOL_WORDS * sizeof *pool + PAGE);
    uint64_t seed = 1;
    for (size_t i = 0; i < POOL_WORDS; i++)
        pool[i] = random_word(&seed, pool, POOL_WORDS);
    (void)signal(SIGSEGV, leave_plan);
    CLEANUP(buffer_deinit) struct buffer stopped = {0};
    CLEANUP(buffer_deinit) struct buffer copied = {0};
    size_t compared = 0;
    size_t wrong = 0;
    for (int number = 0; number < SYSCALL_NUMBER_LIMIT; number++) {
        if (!abi_syscall_name(abis[0], number))
            continue;
        const struct callee *callees[] = {
            describe(abis[0], number, (struct decode_options){DEFAULT_STRING_LIMIT}),
            describe(abis[0], number, (struct decode_options){2}),
            describe(abis[0], number, (struct decode_options){8, .unabbreviated = true})};
        for (size_t round = 0; round < ROUNDS; round++) {
            struct call call = {callees[round % COUNT_OF(callees)]};
            for (size_t i = 0; i < CALL_INTEGER_WORDS; i++)
                call.words.integers[i] = random_word(&seed, pool, POOL_WORDS);
            call.error = round % 5 ? 0 : EINTR;
            call.words.results[0] = call.error ? -(uint64_t)call.error : next_random(&seed) % 50;
            bool is_planned = run_plans_safely(&call);
            as_text(&stopped, &call, &own_memory, &own_memory);
            if (!is_planned)
                continue;
            compared++;
            if (strcmp(as_text(&copied, &call, &entry_copies.memory, &exit_copies.memory),
                       stopped.data) != 0) {
                print_error("%s\n  stopped: %s\n  copied:  %s\n", call.callee->name, stopped.data,
                            copied.data);
                wrong++;
                break;
            }
        }
    }
    assert_int_equal(wrong, 0);
    assert_true(compared > 10000);
}

TEST(a_string_is_not_read_into_the_next_page)
{
    char *pages = map_before_guard(PAGE);
    memset(pages, 'a', PAGE - 1);
    struct call call = {describe_named("chdir")};
    for (size_t size = 1; size < 20; size++) {
        call.words.integers[0] = (uintptr_t)(pages + PAGE - size);
        assert_true(run_plan(&call, false, &entry_copies));
        assert_int_equal(((const struct capture_chunk *)entry_copies.bytes)->size, size);
    }
}

static void assert_json(const char *name, struct call_words words, const char *expected)
{
    CLEANUP(decoded_call_deinit) struct decoded_call decoded = {0};
    CLEANUP(buffer_deinit) struct buffer out = {0};
    struct call call = {describe_named(name), .words = words};
    decode_both_halves(&decoded, &call, &own_memory, &own_memory);
    call_json_members(&out, &decoded);
    assert_string_equal(buffer_text(&out), expected);
}

TEST(json_names_arguments_and_loses_nothing)
{
    assert_json("openat", (struct call_words){{-100, (uintptr_t) "a\"b", 0x80000041, 0644}, {3}},
                "\"args\":{\"dirfd\":\"AT_FDCWD\",\"pathname\":\"a\\\"b\","
                "\"flags\":[\"O_WRONLY\",\"O_CREAT\",2147483648],\"mode\":420},\"ret\":3");
    assert_json("pwrite64", (struct call_words){{1, (uintptr_t) "\xff", 2, INT64_MAX}, {2}},
                "\"args\":{\"fd\":1,\"buf\":{\"hex\":\"ff00\"},\"count\":2,"
                "\"offset\":\"9223372036854775807\"},\"ret\":2");
    assert_json("nanosleep", (struct call_words){{(uintptr_t)(const long[]){1, 2}}},
                "\"args\":{\"req\":{\"tv_sec\":1,\"tv_nsec\":2},\"rem\":null},\"ret\":0");
}

static const struct type *const mixed = STRUCT({"a", U8}, {"b", U64}, {"c", LONG}, {"d", U16});

TEST(one_description_gives_each_layout)
{
    size_t offset;
    assert_int_equal(type_size(mixed, abis[0]), 32);
    assert_int_equal(type_size(mixed, abis[1]), 20);
    assert_non_null(type_field(mixed, "c", abis[1], &offset));
    assert_int_equal(offset, 12);
}

RUN_TESTS(cmocka_unit_test(every_syscall_has_a_typed_row), cmocka_unit_test(hot_calls_need_no_stop),
          cmocka_unit_test(the_pool_holds_the_plans_of_every_syscall),
          cmocka_unit_test(a_plan_copies_all_that_the_decoder_reads),
          cmocka_unit_test(a_string_is_not_read_into_the_next_page),
          cmocka_unit_test(json_names_arguments_and_loses_nothing),
          cmocka_unit_test(one_description_gives_each_layout))
