/* System V IPC, and POSIX message queues. */
#include "arch/layouts.h"
#include "decode/syscalls/families.h"
#include "decode/syscalls/shared.h"
#include "decode/uapi/processes.h"

enum {
    PERMISSION_BITS = 0777,
    NEW_LAYOUT = K(IPC_64)
};

static struct value *show_versioned(struct decoder *decoder, UNUSED const struct type *type,
                                    uint64_t call)
{
    struct value *version =
        call >> 16 ? show_shifted(decoder, show_unsigned(decoder, call >> 16), 16) : NULL;
    return show_joined(decoder, version, "|", show_unsigned(decoder, call & UINT16_MAX));
}

/* clang-format off */

static CONSTANTS(private_key, NULL, NAMED(IPC_PRIVATE));
static CONSTANTS(creation_flags, NULL, NAMES(IPC_CREAT, IPC_EXCL, IPC_NOWAIT));
static CONSTANTS(segment_flags, NULL, NAMES(IPC_CREAT, IPC_EXCL, SHM_HUGETLB, SHM_NORESERVE));
static CONSTANTS(attach_flags, "SHM_???", NAMES(SHM_RDONLY, SHM_RND, SHM_REMAP, SHM_EXEC));
static CONSTANTS(transfer_flags, "MSG_???", NAMES(MSG_NOERROR, MSG_EXCEPT, MSG_COPY, IPC_NOWAIT));
static CONSTANTS(operation_flags, "SEM_???", NAMES(SEM_UNDO, IPC_NOWAIT));
static CONSTANTS(queue_flags, "O_???", NAMED(O_NONBLOCK));

/* clang-format on */

static struct value *show_permissions(struct decoder *decoder, uint64_t word)
{
    return show_as(decoder, PERMS, word & PERMISSION_BITS);
}

/* strace puts no bar after flags of which it can name none. */
static struct value *show_creation(struct decoder *decoder, UNUSED const struct type *type,
                                   uint64_t word)
{
    uint64_t flags = word & ~(uint64_t)PERMISSION_BITS;
    struct value *parted =
        show_joined(decoder, flags ? show_flags(decoder, &creation_flags, flags) : NULL, "|",
                    show_permissions(decoder, word));
    if (!flags || flag_walk_next(&(struct flag_walk){&creation_flags, flags}))
        return parted;
    struct value *run_on =
        show_joined(decoder, show_hex(decoder, flags), "", show_permissions(decoder, word));
    return show_by_style(decoder, run_on, parted, run_on);
}

static struct value *show_segment_creation(struct decoder *decoder, UNUSED const struct type *type,
                                           uint64_t word)
{
    uint64_t flags = word & ~(HUGE_SIZE_MASK | PERMISSION_BITS);
    struct value *shown = flags ? show_flags(decoder, &segment_flags, flags) : NULL;
    if (word & HUGE_SIZE_MASK)
        shown =
            show_joined(decoder, shown, "|",
                        show_joined(decoder, show_unsigned(decoder, word >> HUGE_SIZE_SHIFT), "<<",
                                    marked(show_symbol(decoder, HUGE_SIZE_SHIFT, "SHM_HUGE_SHIFT"),
                                           MARK_RAW_UNSIGNED)));
    return show_joined(decoder, shown, "|", show_permissions(decoder, word));
}

static struct value *show_command(struct decoder *decoder, const struct type *type, uint64_t word)
{
    return show_joined(decoder,
                       word & NEW_LAYOUT ? show_symbol(decoder, NEW_LAYOUT, "IPC_64") : NULL, "|",
                       show_enum(decoder, type->constants, word & ~(uint64_t)NEW_LAYOUT));
}

/* A 32-bit ABI has the high half of a time in a member of its own, which strace leaves out. */
static struct value *show_low_time(struct decoder *decoder, UNUSED const struct type *type,
                                   uint64_t seconds)
{
    return show_unsigned(decoder, to_word(decoder, seconds));
}

static struct value *show_message(struct decoder *decoder, UNUSED const struct type *type,
                                  uint64_t address)
{
    size_t word = decoder->abi->word_size;
    uint64_t start[2]; /* a struct msgbuf has one byte of text, and padding */
    if (!fetch(decoder, address, start, 2 * word))
        return show_address(decoder, address);
    struct value *message = show_empty(decoder, VALUE_STRUCT);
    value_add(message, "mtype", show_as(decoder, LONG, start[0]));
    value_add(message, "mtext", show_bytes_at(decoder, address + word, argument(decoder, 2)));
    return message;
}

/* Through ipc it returns 0, and stores the address where a fourth argument points. */
static void finish_shmat(struct decoder *decoder)
{
    uint64_t address;
    if (decoder->exiting && succeeded(decoder) && decoder->abi->subcalls &&
        !decoder->words->results[0] &&
        fetch_number(decoder, argument(decoder, 3), decoder->abi->word_size, &address))
        decoder->decoded->result = show_as(decoder, HEX_LONG, address);
}

/* Through ipc the argument lay behind a pointer, which a fifth then holds. */
static void finish_semctl(struct decoder *decoder)
{
    struct value *shown = decoder->decoded->arguments.last;
    uint32_t command = (uint32_t)argument(decoder, 2) & ~(uint32_t)NEW_LAYOUT;
    if (!decoder->event->call->is_subcall || !argument(decoder, 4) ||
        shown->kind != VALUE_ADDRESS || command == K(IPC_INFO) || command == K(SEM_INFO))
        return;
    *shown = *show_boxed(decoder, show_address(decoder, shown->number));
    marked(shown, MARK_BOXED)->name = "arg";
}

/* clang-format off */

#define IPC_TIME       SHOWN_BY(8, show_low_time)
#define SKIP(type)     {NULL, type, FIELD_HIDDEN}
#define END_AT(size)   {NULL, BYTES(0), FIELD_HIDDEN, FIXED(size)}
#define SPARE(words)   SKIP(ARRAY(ULONG, words))
#define OWNER          {"uid", UID, .at = FIXED(4)}, {"gid", UID}, {"mode", BY_WORD_SIZE(SCALAR(4, VALUE_OCTAL), PERMS), .at = FIXED(20)}
#define PERMISSION_END {NULL, UINT, FIELD_HIDDEN, FIXED(24)}, SKIP(ARRAY(ULONG, 2))

static const struct type new_owner = {STRUCT_OF(OWNER, PERMISSION_END)};
static const struct type permission = {STRUCT_OF(
    OWNER, {"key", UINT, .at = FIXED(0)}, {"cuid", UID, .at = FIXED(12)}, {"cgid", UID},
    PERMISSION_END)};

#define SEGMENT(times_at, creator_at, size) STRUCT( \
    {"shm_perm", &permission}, {"shm_segsz", ULONG}, {"shm_cpid", PID, .at = FIXED(creator_at)}, \
    {"shm_lpid", PID}, {"shm_nattch", ULONG}, {"shm_atime", IPC_TIME, .at = FIXED(times_at)}, \
    {"shm_dtime", IPC_TIME}, {"shm_ctime", IPC_TIME}, END_AT(size))
static const struct type segment_status = {TYPE_POINTER, .direction = DIRECTION_OUT,
    .target = BY_WORD_SIZE(SEGMENT(56, 80, 112), SEGMENT(40, 64, 84))};

static CONSTANTS(segment_commands, "SHM_???",
    NAMED(IPC_RMID),
    NAMED(IPC_SET, .type = IN(STRUCT({"shm_perm", &new_owner}, PAD(32), SPARE(4)))),
    NAMED(IPC_STAT, .type = &segment_status),
    NAMED(IPC_INFO, .type = OUT(STRUCT(
        {"shmmax", ULONG}, {"shmmin", ULONG}, {"shmmni", ULONG}, {"shmseg", ULONG},
        {"shmall", ULONG}, SPARE(4)))),
    NAMES(SHM_LOCK, SHM_UNLOCK),
    NAMED(SHM_STAT, .type = &segment_status),
    NAMED(SHM_INFO, .type = OUT(STRUCT(
        {"used_ids", INT}, {"shm_tot", ULONG}, {"shm_rss", ULONG}, {"shm_swp", ULONG},
        {"swap_attempts", ULONG}, {"swap_successes", ULONG}))),
    NAMED(SHM_STAT_ANY, .type = &segment_status));

static const struct type queue_status = {STRUCT_OF(
    {"msg_perm", &permission}, {"msg_stime", IPC_TIME}, {"msg_rtime", IPC_TIME},
    {"msg_ctime", IPC_TIME}, SKIP(ULONG), {"msg_qnum", ULONG}, {"msg_qbytes", ULONG},
    {"msg_lspid", EXTRA_ID(PID)}, {"msg_lrpid", EXTRA_ID(PID)}, SPARE(2))};
static const struct type queue_limits = {STRUCT_OF(
    {"msgpool", INT}, {"msgmap", INT}, {"msgmax", INT}, {"msgmnb", INT}, {"msgmni", INT},
    {"msgssz", INT}, {"msgtql", INT}, {"msgseg", U16})};

static CONSTANTS(queue_commands, "MSG_???",
    NAMED(IPC_RMID),
    NAMED(IPC_SET, .type = IN(STRUCT(
        {"msg_perm", &new_owner}, PAD(24), SKIP(ARRAY(ULONG, 2)), {"msg_qbytes", ULONG}, PAD(8), SPARE(2)))),
    NAMED(IPC_STAT, .type = OUT(&queue_status)),
    NAMED(IPC_INFO, .type = OUT(&queue_limits)),
    NAMED(MSG_STAT, .type = OUT(&queue_status)),
    NAMED(MSG_INFO, .type = OUT(&queue_limits)),
    NAMED(MSG_STAT_ANY, .type = OUT(&queue_status)));

static const struct type semaphore_status = {STRUCT_OF(
    {"sem_perm", &permission}, {"sem_otime", ULONG}, SKIP(ARRAY(ULONG, PORT_PADS_SEMID_TIMES)),
    {"sem_ctime", ULONG}, SKIP(ARRAY(ULONG, PORT_PADS_SEMID_TIMES)), {"sem_nsems", ULONG},
    SPARE(2))};
static const struct type semaphore_limits = {STRUCT_OF(
    {"semmap", INT}, {"semmni", INT}, {"semmns", INT}, {"semmnu", INT}, {"semmsl", INT},
    {"semopm", INT}, {"semume", INT}, {"semusz", INT}, {"semvmx", INT}, {"semaem", INT})};

static CONSTANTS(semaphore_commands, "SEM_???",
    NAMED(IPC_RMID),
    NAMED(IPC_SET, .type = IN(STRUCT(
        {"sem_perm", &new_owner}, SPARE(5 + 2 * PORT_PADS_SEMID_TIMES)))),
    NAMED(IPC_STAT, .type = OUT(&semaphore_status)),
    NAMED(IPC_INFO, .type = OUT(&semaphore_limits)),
    NAMES(GETPID, GETVAL, GETALL, GETNCNT, GETZCNT, SETVAL, SETALL),
    NAMED(SEM_STAT, .type = OUT(&semaphore_status)),
    NAMED(SEM_INFO, .type = OUT(&semaphore_limits)),
    NAMED(SEM_STAT_ANY, .type = OUT(&semaphore_status)));

static const struct type operation = {STRUCT_OF(
    {"sem_num", U16}, {"sem_op", S16}, {"sem_flg", FLAGS_OF(2, operation_flags)})};

#define KEY {"key", ENUM(private_key)}
#define COMMAND(commands, n, buffer) \
    {"op", SHOWN_BY(4, show_command, .constants = &(commands))}, \
    {buffer, CHOICE(&(commands), ADDR, ARG(n), .mask = ~(uint32_t)NEW_LAYOUT)}
#define OPERATIONS {"semid", INT}, {"sops", IN_ARRAY(&operation, INT_ARG(2))}, {"nsops", UINT}

#define ATTRIBUTES(flags) STRUCT( \
    {"mq_flags", flags}, {"mq_maxmsg", LONG}, {"mq_msgsize", LONG}, {"mq_curmsgs", LONG}, \
    SKIP(ARRAY(LONG, 4)))
#define QUEUE_SEND(time) \
    {"mqdes", FD}, {"msg_ptr", IN_DATA(ARG(2))}, {"msg_len", ULONG}, {"msg_prio", UINT}, \
    {"abs_timeout", IN(time)}
#define QUEUE_RECEIVE(time) \
    {"mqdes", FD}, {"msg_ptr", OUT_DATA(RESULT)}, {"msg_len", ULONG}, {"msg_prio", OUT(UINT)}, \
    {"abs_timeout", IN(time)}

const struct syscall_row ipc_syscalls[] = {
    SYSCALL("shmget", CLASS_IPC, ULONG,
        KEY, {"size", ULONG}, {"shmflg", SHOWN_BY(4, show_segment_creation)}),
    {"shmat", CLASS_IPC | CLASS_MEMORY, TYPE(.finish = finish_shmat, CALL_OF(HEX_LONG,
        {"shmid", INT}, {"shmaddr", ADDR}, {"shmflg", FLAGS(attach_flags)}))},
    SYSCALL("shmdt", CLASS_IPC | CLASS_MEMORY, ULONG, {"shmaddr", ADDR}),
    {"shmctl", CLASS_IPC, TYPE(.flags = TYPE_HERALDS, CALL_OF(ULONG,
        {"shmid", INT}, COMMAND(segment_commands, 1, "buf")))},

    SYSCALL("msgget", CLASS_IPC, ULONG, KEY, {"msgflg", SHOWN_BY(4, show_creation)}),
    SYSCALL("msgsnd", CLASS_IPC, ULONG,
        {"msqid", INT}, {"msgp", HOOK(IN, show_message)}, {"msgsz", ULONG},
        {"msgflg", FLAGS(transfer_flags)}),
    SYSCALL("msgrcv", CLASS_IPC, ULONG,
        {"msqid", INT}, {"msgp", HOOK(OUT, show_message)}, {"msgsz", ULONG}, {"msgtyp", LONG},
        {"msgflg", FLAGS(transfer_flags)}),
    SYSCALL("msgctl", CLASS_IPC, ULONG, {"msqid", INT}, COMMAND(queue_commands, 1, "buf")),

    SYSCALL("semget", CLASS_IPC, ULONG,
        KEY, {"nsems", INT}, {"semflg", SHOWN_BY(4, show_creation)}),
    SYSCALL("semop", CLASS_IPC, ULONG, OPERATIONS),
    SYSCALL("semtimedop", CLASS_IPC, ULONG, OPERATIONS, {"timeout", IN(TIMESPEC)}),
    SYSCALL("semtimedop_time64", CLASS_IPC, ULONG, OPERATIONS, {"timeout", IN(TIMESPEC64)}),
    {"semctl", CLASS_IPC, TYPE(.flags = TYPE_HERALDS, .finish = finish_semctl, CALL_OF(ULONG,
        {"semid", INT}, {"semnum", INT}, COMMAND(semaphore_commands, 2, "arg")))},
    /* Seen only when it stands for no other call (arch/subcalls.h). */
    SYSCALL("ipc", CLASS_IPC, ULONG,
        {"call", SHOWN_BY(4, show_versioned)}, {"first", HEX_LONG}, {"second", HEX_LONG}, {"third", HEX_LONG},
        {"ptr", HEX_LONG}, {"fifth", HEX_LONG}),

    SYSCALL("mq_open", CLASS_DESC, FD,
        {"name", POINTER(IN, STRING, .flags = TYPE_WHOLE)}, {"flags", FLAGS(open_flags)},
        {NULL, IF_ANY(K(O_CREAT),
            REST({"mode", PERMS}, {"attr", IN(ATTRIBUTES(HEX_LONG))}), REST(NO_ARGS), ARG(1))}),
    SYSCALL("mq_unlink", 0, ULONG, {"path", POINTER(IN, STRING, .flags = TYPE_WHOLE)}),
    SYSCALL("mq_timedsend", CLASS_DESC, ULONG, QUEUE_SEND(TIMESPEC)),
    SYSCALL("mq_timedsend_time64", CLASS_DESC, ULONG, QUEUE_SEND(TIMESPEC64)),
    SYSCALL("mq_timedreceive", CLASS_DESC, ULONG, QUEUE_RECEIVE(TIMESPEC)),
    SYSCALL("mq_timedreceive_time64", CLASS_DESC, ULONG, QUEUE_RECEIVE(TIMESPEC64)),
    SYSCALL("mq_notify", CLASS_DESC, ULONG, {"mqdes", FD}, {"sevp", IN(&sigevent_type)}),
    SYSCALL("mq_getsetattr", CLASS_DESC, ULONG,
        {"mqdes", FD}, {"newattr", IN(ATTRIBUTES(FLAGS_OF(WORD, queue_flags)))},
        {"oldattr", OUT(ATTRIBUTES(FLAGS_OF(WORD, queue_flags)))}),
    {0},
};
