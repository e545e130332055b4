/* Preloaded into programs on ibsim: in the machine's own log, a simulated change would pass for a
 * real one. Their lines go to the file `syslog` in the simulator's folder, where they run. */
#include <stdarg.h>
#include <stdio.h>

#define DEFINE_SYSLOG(function, symbol, ...)                             \
    void function(__VA_ARGS__, const char *format, ...) __asm__(symbol); \
    void function(__VA_ARGS__, const char *format, ...)                  \
    {                                                                    \
        va_list arguments;                                               \
        va_start(arguments, format);                                     \
        append(format, arguments);                                       \
        va_end(arguments);                                               \
    }

__attribute__((format(printf, 1, 0))) static void append(const char *format, va_list arguments)
{
    FILE *log = fopen("syslog", "ae");

    if (!log)
        return;
    vfprintf(log, format, arguments);
    fputc('\n', log);
    fclose(log);
}

DEFINE_SYSLOG(plain_syslog, "syslog", int priority)
DEFINE_SYSLOG(fortified_syslog, "__syslog_chk", int priority, int flag)
