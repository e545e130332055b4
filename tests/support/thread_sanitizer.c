/* Linked into ibconsole when it is built for ThreadSanitizer, which cannot see the futexes that
 * GLib locks its queues and interned strings with. This puts a lock that it can see round them. */
#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker and the sanitizer fix these names. */
const char *__tsan_default_suppressions(void);
void __real_g_async_queue_push(void *queue, void *item);
void __wrap_g_async_queue_push(void *queue, void *item);
void *__real_g_async_queue_try_pop(void *queue);
void *__wrap_g_async_queue_try_pop(void *queue);
const char *__real_g_intern_string(const char *text);
const char *__wrap_g_intern_string(const char *text);

void __wrap_g_async_queue_push(void *queue, void *item)
{
    pthread_mutex_lock(&lock);
    __real_g_async_queue_push(queue, item);
    pthread_mutex_unlock(&lock);
}

void *__wrap_g_async_queue_try_pop(void *queue)
{
    pthread_mutex_lock(&lock);
    void *item = __real_g_async_queue_try_pop(queue);
    pthread_mutex_unlock(&lock);
    return item;
}

const char *__wrap_g_intern_string(const char *text)
{
    pthread_mutex_lock(&lock);
    const char *interned = __real_g_intern_string(text);
    pthread_mutex_unlock(&lock);
    return interned;
}

/* ibsim's library reads past its own buffers. */
const char *__tsan_default_suppressions(void)
{
    return "race:libumad2sim.so\n";
}
/* NOLINTEND(bugprone-reserved-identifier) */
