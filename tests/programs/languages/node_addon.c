/*
 * service.js's addon: a function that calls its argument. Node-API's ABI is stable, so what is used
 * of it is declared here, and no headers are needed.
 */
#include <stddef.h>

typedef struct environment *napi_env;
typedef struct value *napi_value;
typedef struct call *napi_callback_info;

int napi_get_cb_info(napi_env env, napi_callback_info call, size_t *count, napi_value *arguments,
                     napi_value *receiver, void **data);
int napi_call_function(napi_env env, napi_value receiver, napi_value function, size_t count,
                       const napi_value *arguments, napi_value *result);
int napi_create_function(napi_env env, const char *name, size_t length,
                         napi_value (*code)(napi_env, napi_callback_info), void *data,
                         napi_value *result);

static napi_value call_back(napi_env env, napi_callback_info call)
{
    size_t count = 1;
    napi_value function, receiver, result = NULL;
    napi_get_cb_info(env, call, &count, &function, &receiver, NULL);
    napi_call_function(env, receiver, function, 0, NULL, &result);
    return result;
}

napi_value napi_register_module_v1(napi_env env, napi_value exports)
{
#ifdef FUTURE
    extern int v8_major_version __asm__("_ZN2v88internal7Version6major_E");
    v8_major_version = 99;
#endif
    napi_create_function(env, "", 0, call_back, NULL, &exports);
    return exports;
}
