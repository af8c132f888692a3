/*
 * Service.java's native method, which calls back into Java. JNI fixes the place of each function in
 * its table, so the two that are used are declared here, and no headers are needed.
 */
enum {
    GET_STATIC_METHOD_ID = 113,
    CALL_STATIC_VOID_METHOD = 141,
};

typedef void *const *environment;
typedef void *method_finder(environment *env, void *class, const char *name, const char *type);
typedef void method_caller(environment *env, void *class, void *method, ...);

static volatile int depth; /* so that no call is a tail call */

__attribute__((noinline)) static void call_back(environment *env, void *service)
{
    method_finder *find = (method_finder *)(*env)[GET_STATIC_METHOD_ID];
    method_caller *call = (method_caller *)(*env)[CALL_STATIC_VOID_METHOD];
    call(env, service, find(env, service, "rest", "()V"));
    depth--;
}

void Java_Service_throughC(environment *env, void *service)
{
    call_back(env, service);
    depth--;
}
