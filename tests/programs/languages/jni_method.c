/* Service.java's native method, which calls back into Java. */
#include <jni.h>

static volatile int depth;

__attribute__((noinline)) static void call_back(JNIEnv *env, jclass service)
{
    depth++;
    (*env)->CallStaticVoidMethod(env, service,
                                 (*env)->GetStaticMethodID(env, service, "rest", "()V"));
    depth--;
}

JNIEXPORT void JNICALL Java_Service_throughC(JNIEnv *env, jclass service)
{
    call_back(env, service);
    depth--;
}
