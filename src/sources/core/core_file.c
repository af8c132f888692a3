#include "sources/core/core_file.h"

#include "arch/unwind.h"
#include "base/intern.h"
#include "base/search.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    NOTE_ALIGNMENT = 4,
    NAME_SIZE = 16,
    ARGUMENTS_SIZE = 80,
    FIRST_RESTART_CODE = 512,
    LAST_RESTART_CODE = 516,
};

static uint64_t next_word(const struct core_file *core, struct cursor *cursor)
{
    return cursor_unsigned(cursor, core->abi->word_size);
}

static uint64_t number_at(struct cursor bytes, uint64_t offset, size_t size)
{
    bytes = cursor_from(bytes, offset);
    return cursor_unsigned(&bytes, size);
}

const struct core_segment *core_segment_at(const struct core_file *core, target_addr address)
{
    size_t below = COUNT_UP_TO(core->segments.items, core->segments.count, address);
    const struct core_segment *segment = below ? &core->segments.items[below - 1] : NULL;
    return segment && address < segment->end ? segment : NULL;
}

const struct core_mapping *core_mapping_at(const struct core_file *core, target_addr address)
{
    size_t below = COUNT_UP_TO(core->mappings.items, core->mappings.count, address);
    const struct core_mapping *mapping = below ? &core->mappings.items[below - 1] : NULL;
    return mapping && address < mapping->end ? mapping : NULL;
}

static size_t read_dumped(const struct memory *memory, target_addr address, void *out, size_t size)
{
    const struct core_file *core = CONTAINER_OF(memory, struct core_file, memory);
    size_t done = 0;
    for (const struct core_segment *segment;
         done < size && (segment = core_segment_at(core, address + done));) {
        uint64_t skipped = address + done - segment->start;
        struct cursor rest = cursor_from(cursor_from(core->bytes, segment->offset), skipped);
        size_t part = min_u64(min_u64(size - done, rest.left), excess(segment->size, skipped));
        if (!part)
            break;
        memcpy((uint8_t *)out + done, rest.at, part);
        done += part;
    }
    return done;
}

/* As the kernel leaves a call that a signal has interrupted. */
static void find_syscall(const struct core_file *core, struct core_thread *thread)
{
    const struct abi_cpu *cpu = core->abi->cpu;
    const uint64_t *word = thread->registers.word;
    if (cpu->rewinds_before_stops) {
        thread->syscall_number = word[cpu->syscall_number];
        return;
    }
    uint64_t code = abi_word(core->abi, -word[cpu->syscall_result]);
    thread->syscall_number = word[cpu->syscall_active];
    thread->in_syscall =
        thread->syscall_number < core->abi->syscall_count &&
        (code == EINTR || (code >= FIRST_RESTART_CODE && code <= LAST_RESTART_CODE));
}

/* struct elf_prstatus: a signal, two masks, four ids, four times, and the registers. */
static void take_thread(struct core_file *core, struct cursor note)
{
    const struct abi_unwind *unwind = core->abi->unwind;
    size_t word = core->abi->word_size;
    cursor_take(&note, 3 * sizeof(int32_t));
    int signal = (int)cursor_unsigned(&note, sizeof(int16_t));
    cursor_take(&note, sizeof(int16_t) + 2 * word);
    struct core_thread thread = {.tid = (pid_t)cursor_signed(&note, sizeof(pid_t))};
    cursor_take(&note, 3 * sizeof(pid_t) + 8 * word);
    for (size_t i = 0; i < unwind->core_register_count; i++)
        thread.registers.word[unwind->core_order ? unwind->core_order[i] : i] =
            next_word(core, &note);
    if (note.failed || thread.tid <= 0)
        return;
    if (!core->threads.count && signal < NSIG)
        core->signal.si_signo = signal;
    find_syscall(core, &thread);
    vec_push(&core->threads, thread);
}

/* struct elf_prpsinfo ends with four ids, the name and the arguments. */
static void take_process(struct core_file *core, struct cursor note)
{
    size_t name = excess(note.left, NAME_SIZE + ARGUMENTS_SIZE);
    if (name < 4 * sizeof(pid_t))
        return;
    core->pid = (pid_t)number_at(note, name - 4 * sizeof(pid_t), sizeof(pid_t));
    const char *text = (const char *)note.at + name;
    core->comm = intern_bytes(text, strnlen(text, NAME_SIZE));
}

/* gdb writes one after each thread. */
static void take_signal(struct core_file *core, struct cursor note)
{
    size_t word = core->abi->word_size;
    if (core->threads.count != 1 || (int)number_at(note, 0, sizeof(int)) != core->signal.si_signo)
        return;
    core->signal.si_code = (int)number_at(note, 2 * sizeof(int), sizeof(int));
    uintptr_t address = number_at(note, align_up(3 * sizeof(int), word), word);
    memcpy(&core->signal.si_addr, &address, sizeof address);
}

static void take_auxiliary_vector(struct core_file *core, struct cursor note)
{
    while (note.left && !note.failed) {
        uint64_t key = next_word(core, &note), value = next_word(core, &note);
        core->program_headers = key == AT_PHDR ? value : core->program_headers;
        core->vdso = key == AT_SYSINFO_EHDR ? value : core->vdso;
    }
}

/* A count, the unit of the offsets, each range, and then each path. */
static void take_mappings(struct core_file *core, struct cursor note)
{
    static const char mark[] = " (deleted)";
    uint64_t count = min_u64(next_word(core, &note), note.left), unit = next_word(core, &note);
    struct cursor ranges = cursor_take(&note, count * 3 * core->abi->word_size);
    for (uint64_t i = 0; i < count && !note.failed; i++) {
        struct core_mapping mapping = {.start = next_word(core, &ranges)};
        mapping.end = next_word(core, &ranges);
        mapping.offset = next_word(core, &ranges) * unit;
        const char *path = cursor_string(&note);
        size_t length = strlen(path), kept = excess(length, strlen(mark));
        mapping.is_deleted = strcmp(path + kept, mark) == 0;
        mapping.path = intern_bytes(path, mapping.is_deleted ? kept : length);
        if (mapping.start < mapping.end && length)
            vec_push(&core->mappings, mapping);
    }
}

static void take_notes(struct core_file *core, struct cursor notes)
{
    while (notes.left) {
        uint64_t name_size = cursor_unsigned(&notes, sizeof(uint32_t));
        uint64_t size = cursor_unsigned(&notes, sizeof(uint32_t));
        uint64_t type = cursor_unsigned(&notes, sizeof(uint32_t));
        struct cursor name = cursor_take(&notes, align_up(name_size, NOTE_ALIGNMENT));
        struct cursor note = cursor_take(&notes, size);
        if (notes.failed)
            return;
        notes = cursor_from(notes, align_up(size, NOTE_ALIGNMENT) - size);
        if (strcmp(cursor_string(&name), "CORE") != 0)
            continue;
        if (type == NT_PRSTATUS)
            take_thread(core, note);
        else if (type == NT_PRPSINFO)
            take_process(core, note);
        else if (type == NT_SIGINFO)
            take_signal(core, note);
        else if (type == NT_AUXV)
            take_auxiliary_vector(core, note);
        else if (type == NT_FILE)
            take_mappings(core, note);
    }
}

/* Where a member lies in a header of the core's own class, and its value there. */
#define MEMBER(core, bytes, type, member)                                                     \
    ((core)->abi->word_size == sizeof(Elf64_Addr)                                             \
         ? number_at(bytes, offsetof(Elf64_##type, member), sizeof((Elf64_##type){0}.member)) \
         : number_at(bytes, offsetof(Elf32_##type, member), sizeof((Elf32_##type){0}.member)))

static void take_segment(struct core_file *core, struct cursor header, bool *has_notes)
{
    uint64_t type = MEMBER(core, header, Phdr, p_type);
    struct core_segment segment = {
        .start = MEMBER(core, header, Phdr, p_vaddr),
        .offset = MEMBER(core, header, Phdr, p_offset),
        .size = MEMBER(core, header, Phdr, p_filesz),
        .is_executable = MEMBER(core, header, Phdr, p_flags) & PF_X,
    };
    segment.end = segment.start + MEMBER(core, header, Phdr, p_memsz);
    if (segment.size)
        core->whole_size = max_u64(core->whole_size, segment.offset + segment.size);
    if (type == PT_LOAD && segment.start < segment.end) {
        vec_push(&core->segments, segment);
    } else if (type == PT_NOTE && !*has_notes) {
        struct cursor notes = cursor_from(core->bytes, segment.offset);
        notes.left = min_u64(notes.left, segment.size);
        take_notes(core, notes);
        *has_notes = true;
    }
}

/* libelf refuses the headers of a file that is cut short. */
static void take_segments(struct core_file *core)
{
    size_t size =
        core->abi->word_size == sizeof(Elf64_Addr) ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);
    uint64_t first = MEMBER(core, core->bytes, Ehdr, e_phoff);
    uint64_t count = MEMBER(core, core->bytes, Ehdr, e_phnum);
    struct cursor section = cursor_from(core->bytes, MEMBER(core, core->bytes, Ehdr, e_shoff));
    if (count == PN_XNUM)
        count = max_u64(count, MEMBER(core, section, Shdr, sh_info));
    core->whole_size = first + count * size;
    struct cursor headers = cursor_from(core->bytes, first);
    for (bool has_notes = false; count-- && headers.left >= size;)
        take_segment(core, cursor_take(&headers, size), &has_notes);
    vec_sort(&core->segments, compare_leading_addresses);
    vec_sort(&core->mappings, compare_leading_addresses);
}

static bool map_file(struct core_file *core, const char *path, struct error *error)
{
    struct stat status;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return fail_errno(error, "cannot open %s", path);
    bool is_file = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_size;
    void *bytes =
        is_file ? mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0) : NULL;
    close(fd);
    if (!is_file)
        return fail(error, "%s is not a core file: it is empty, or no regular file", path);
    if (bytes == MAP_FAILED)
        return fail_errno(error, "cannot read %s", path);
    core->bytes = (struct cursor){bytes, (size_t)status.st_size};
    return true;
}

static bool check_header(struct core_file *core, const char *path, struct error *error)
{
    struct cursor bytes = core->bytes;
    if (bytes.left < SELFMAG || memcmp(bytes.at, ELFMAG, SELFMAG) != 0)
        return fail(error,
                    "%s is not a core file; if it is compressed, unpack it first, as "
                    "coredumpctl dump does",
                    path);
    if (bytes.left < sizeof(Elf64_Ehdr))
        return fail(error, "%s is truncated: it ends within its header", path);
    if (number_at(bytes, offsetof(Elf64_Ehdr, e_type), sizeof(Elf64_Half)) != ET_CORE)
        return fail(error, "%s is a program or a library, not a core file", path);
    core->abi = abi_for_elf_machine(
        (uint16_t)number_at(bytes, offsetof(Elf64_Ehdr, e_machine), sizeof(Elf64_Half)));
    size_t word_size = bytes.at[EI_CLASS] == ELFCLASS64 ? sizeof(Elf64_Addr) : sizeof(Elf32_Addr);
    return (core->abi && core->abi->word_size == word_size) ||
           fail(error, "%s is from another kind of processor; read it with xtrace on one", path);
}

bool core_file_init(struct core_file *core, const char *path, struct error *error)
{
    *core = (struct core_file){.memory = {read_dumped}, .comm = intern("?")};
    if (!map_file(core, path, error) || !check_header(core, path, error))
        return false;
    take_segments(core);
    if (!core->threads.count)
        return fail(error, "%s is %s: it holds no thread's registers", path,
                    core->whole_size > core->bytes.left ? "truncated" : "damaged");
    core->pid = core->pid > 0 ? core->pid : core->threads.items[0].tid;
    return true;
}

void core_file_deinit(struct core_file *core)
{
    if (core->bytes.at)
        munmap((void *)core->bytes.at, core->bytes.left);
    vec_deinit(&core->threads);
    vec_deinit(&core->segments);
    vec_deinit(&core->mappings);
}
