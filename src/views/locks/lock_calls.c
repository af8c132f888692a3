#include "views/locks/lock_calls.h"

#include <errno.h>
#include <linux/futex.h>

static const struct lock_function functions[] = {
    {"pthread_mutex_lock", LOCK_ACQUIRE},
    {"pthread_mutex_trylock", LOCK_ACQUIRE},
    {"pthread_mutex_timedlock", LOCK_ACQUIRE},
    {"pthread_mutex_clocklock", LOCK_ACQUIRE},
    {"pthread_mutex_unlock", LOCK_RELEASE},
    {"pthread_rwlock_rdlock", LOCK_ACQUIRE, .is_rwlock = true, .is_shared = true},
    {"pthread_rwlock_tryrdlock", LOCK_ACQUIRE, .is_rwlock = true, .is_shared = true},
    {"pthread_rwlock_timedrdlock", LOCK_ACQUIRE, .is_rwlock = true, .is_shared = true},
    {"pthread_rwlock_clockrdlock", LOCK_ACQUIRE, .is_rwlock = true, .is_shared = true},
    {"pthread_rwlock_wrlock", LOCK_ACQUIRE, .is_rwlock = true},
    {"pthread_rwlock_trywrlock", LOCK_ACQUIRE, .is_rwlock = true},
    {"pthread_rwlock_timedwrlock", LOCK_ACQUIRE, .is_rwlock = true},
    {"pthread_rwlock_clockwrlock", LOCK_ACQUIRE, .is_rwlock = true},
    {"pthread_rwlock_unlock", LOCK_RELEASE, .is_rwlock = true},
    {"pthread_cond_wait", LOCK_AWAIT_CONDITION},
    {"pthread_cond_timedwait", LOCK_AWAIT_CONDITION},
    {"pthread_cond_clockwait", LOCK_AWAIT_CONDITION},
};

bool lock_functions_select(struct pattern_list *patterns, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (!pattern_list_parse(patterns, functions[i].name, PATTERN_FUNCTIONS, error))
            return false;
    return true;
}

const struct lock_function *lock_function_of(const struct callee *callee)
{
    for (size_t i = 0; i < COUNT_OF(functions) && callee->kind == CALL_FUNCTION; i++)
        if (strcmp(callee->name, functions[i].name) == 0)
            return &functions[i];
    return NULL;
}

target_addr lock_call_address(const struct lock_function *function, const struct call *call)
{
    return call->words.integers[function->action == LOCK_AWAIT_CONDITION];
}

bool lock_call_succeeded(const struct lock_function *function, const struct call *call)
{
    bool is_condition = function->action == LOCK_AWAIT_CONDITION;
    /* A wait that is cancelled takes the mutex before it unwinds. */
    if (call->outcome != CALL_RETURNED)
        return is_condition && call->outcome == CALL_UNWOUND;
    int result = (int)call->words.results[0];
    return result == 0 || result == EOWNERDEAD || (is_condition && result != EPERM);
}

bool lock_call_found_it_busy(const struct call *call)
{
    int result = (int)call->words.results[0];
    return call->outcome == CALL_RETURNED && (result == EBUSY || result == ETIMEDOUT);
}

bool is_futex_wait(const struct call *call)
{
    if (call->callee->kind != CALL_SYSCALL || strncmp(call->callee->name, "futex", 5) != 0)
        return false;
    int command = (int)call->words.integers[1] & FUTEX_CMD_MASK;
    return command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET || command == FUTEX_LOCK_PI ||
           command == FUTEX_LOCK_PI2;
}
