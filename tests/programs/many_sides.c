/* Gives each view something to count: calls, a lock, allocations and writes to a file. */
#include "checkpoint.h"

#include <fcntl.h>
#include <pthread.h>

enum {
    POSTS = 200
};

static pthread_mutex_t journal_lock = PTHREAD_MUTEX_INITIALIZER;

TRACED void post(int journal, size_t size)
{
    char *entry = calloc(1, size);
    pthread_mutex_lock(&journal_lock);
    CHECK(write(journal, entry, size) == (ssize_t)size);
    pthread_mutex_unlock(&journal_lock);
    if (size % 2)
        free(entry);
}

int main(void)
{
    int journal = open("journal", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    for (size_t size = 1; size <= POSTS; size++)
        post(journal, size);
    return 0;
}
