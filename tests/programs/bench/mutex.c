/* Usage: mutex N. Takes and releases one mutex N times. */
#include "checkpoint.h"

#include <pthread.h>

int main(int argc, char **argv)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    CHECK(argc == 2);
    for (long left = atol(argv[1]); left > 0; left--) {
        pthread_mutex_lock(&mutex);
        pthread_mutex_unlock(&mutex);
    }
    return 0;
}
