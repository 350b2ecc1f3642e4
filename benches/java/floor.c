/* The native methods of Floor.java. They free nothing, and trust their caller. */
#include <jni.h>
#include <stdlib.h>

typedef struct {
    jclass type;
    jmethodID constructor;
    int decimal, scale; /* the position of its one decimal, or -1 */
    jlong digits;
    jvalue values[];
} Plan;

static jclass big_decimal;
static jmethodID value_of;

#define METHOD(type, name, ...) \
    JNIEXPORT type JNICALL Java_bench_Floor_##name(JNIEnv *env, jclass unused, __VA_ARGS__)

METHOD(jobject, nothing, jobject event) { return NULL; }

METHOD(jobject, build, jlong address) {
    Plan *plan = (Plan *)address;
    if (plan->decimal >= 0)
        plan->values[plan->decimal].l =
            (*env)->CallStaticObjectMethod(env, big_decimal, value_of, plan->digits, plan->scale);
    return (*env)->NewObjectA(env, plan->type, plan->constructor, plan->values);
}

METHOD(jlong, newPlan, jint size) {
    Plan *plan = calloc(1, sizeof(Plan) + size * sizeof(jvalue));
    plan->decimal = -1;
    return (jlong)plan;
}

METHOD(void, setClass, jlong address, jclass type, jstring signature) {
    Plan *plan = (Plan *)address;
    static jclass known;
    if (!known) known = (*env)->NewGlobalRef(env, type);
    plan->type = known;
    plan->constructor =
        (*env)->GetMethodID(env, type, "<init>", (*env)->GetStringUTFChars(env, signature, NULL));
}

METHOD(void, setBits, jlong plan, jint position, jlong bits) {
    ((Plan *)plan)->values[position].j = bits;
}

METHOD(void, setObject, jlong plan, jint position, jobject value) {
    ((Plan *)plan)->values[position].l = (*env)->NewGlobalRef(env, value);
}

METHOD(void, setDecimal, jlong address, jint position, jlong digits, jint scale) {
    Plan *plan = (Plan *)address;
    if (!big_decimal) {
        big_decimal = (*env)->NewGlobalRef(env, (*env)->FindClass(env, "java/math/BigDecimal"));
        value_of = (*env)->GetStaticMethodID(env, big_decimal, "valueOf", "(JI)Ljava/math/BigDecimal;");
    }
    plan->decimal = position, plan->digits = digits, plan->scale = scale;
}
