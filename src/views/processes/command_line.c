/* Shortens a command line to the words that tell it from its siblings. */
#include "report/escape.h"
#include "views/processes/process_report.h"

enum worth {
    WORTH_OPTION,
    WORTH_WORD,
    WORTH_FILE,
    WORTH_COUNT,
};

enum {
    GAP_WIDTH = sizeof " ..." - 1,
    MOST_WORDS = 4096, /* that are looked at */
};

struct word {
    const char *text;
    enum worth worth;
    bool is_kept;
};

typedef VEC(struct word) word_list;

const char *process_program_name(const struct process_node *process)
{
    const char *slash = strrchr(process->arguments, '/');
    /* A title such as "nginx: master process /usr/sbin/nginx" is no path. */
    return slash && slash[1] && !strchr(process->arguments, ' ') ? slash + 1 : process->arguments;
}

static bool takes_path(const char *option)
{
    static const char *const options[] = {"-I",
                                          "-L",
                                          "-isystem",
                                          "-include",
                                          "-MD",
                                          "-MF",
                                          "-MT",
                                          "-MMD",
                                          "-MQ",
                                          "-plugin",
                                          "-dumpdir",
                                          "-dumpbase",
                                          "-dumpbase-ext",
                                          "-imultiarch",
                                          "-dynamic-linker",
                                          "-main-file-name"};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (strcmp(option, options[i]) == 0)
            return true;
    return false;
}

static enum worth worth_of(const char *word, const char *previous)
{
    if (*word == '-' || takes_path(previous))
        return WORTH_OPTION;
    bool is_scaffolding = strncmp(word, "/usr/", strlen("/usr/")) == 0 ||
                          strncmp(word, "/tmp/cc", strlen("/tmp/cc")) == 0;
    return is_scaffolding ? WORTH_OPTION : strchr(word, '.') ? WORTH_FILE : WORTH_WORD;
}

static void choose_words(word_list *words, size_t room)
{
    size_t whole = 0;
    vec_for_each (word, words)
        whole += strlen(word->text) + 1;
    bool fits = whole <= room, keeps_any = false;
    for (unsigned worth = WORTH_COUNT; worth-- > (fits ? WORTH_OPTION : WORTH_WORD);) {
        vec_for_each (word, words) {
            size_t width = strlen(word->text) + 1 + (fits ? 0 : GAP_WIDTH);
            /* One word that is too long, such as a shell's script, is cut short. */
            if (word->worth != worth || (width > room && keeps_any))
                continue;
            word->is_kept = keeps_any = true;
            room = excess(room, width);
        }
    }
}

/* The end of a path says the most, and the start of a script. */
static void add_word(struct buffer *out, const char *word, size_t width)
{
    size_t length = strlen(word);
    bool is_script = strpbrk(word, " \n");
    AUTO_FREE char *part = xstrndup(word + (is_script ? 0 : excess(length, width)), width);
    buffer_add(out, is_script || !length ? "'" : length > width ? "..." : "");
    escape_text(out, part);
    buffer_add(out, is_script && length > width ? "...'" : is_script || !length ? "'" : "");
}

void process_add_command(struct buffer *out, const struct process_node *process, size_t width)
{
    const char *program = process_program_name(process), *previous = NULL;
    word_list words = {0};
    process_for_each_argument (text, process) {
        if (previous && words.count < MOST_WORDS)
            vec_push(&words, (struct word){text, worth_of(text, previous)});
        previous = text;
    }
    AUTO_FREE char *name = xstrndup(program, width);
    escape_text(out, name);
    size_t room = max_u64(excess(width, strlen(name)), width / 2);
    choose_words(&words, room);
    bool is_in_gap = false;
    vec_for_each (word, &words) {
        if (word->is_kept || !is_in_gap)
            buffer_add(out, word->is_kept ? " " : " ...");
        if (word->is_kept)
            add_word(out, word->text, room);
        is_in_gap = !word->is_kept;
    }
    vec_deinit(&words);
}
