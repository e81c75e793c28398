/* Is preloaded into each process of a command, and holds it while dea decides whether to attach a debugger.

   Each question is one line, on a connection of its own, to the socket that lies beside this library.
   processes.py answers with a letter, and at a start with a number for the process. Without an answer, the process runs free. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <ucontext.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define PRELOAD "LD_PRELOAD="

enum { FREE = 'f', ON_STANDBY = 's', RETRY = 'r' };

static const int CRASHES[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};
static const char *const SYSTEM[] = {"/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/", "/usr/lib/", "/usr/libexec/"};

static const char *library = "";
static struct sockaddr_un server = {.sun_family = AF_UNIX};
static unsigned own_number;
static pid_t with_traps; /* this process, while the server may have traps in it */

static int starts_with(const char *text, const char *start) { return !strncmp(text, start, strlen(start)); }

static int is_system(const char *path) {
    for (size_t i = 0; i < COUNT(SYSTEM); i++)
        if (starts_with(path, SYSTEM[i])) return 1;
    return 0;
}

static int is_traced(void) {
    char status[512] = "";
    int file = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
    const char *field = read(file, status, sizeof status - 1) > 0 ? strstr(status, "TracerPid:\t") : NULL;
    close(file);
    return field && !starts_with(field, "TracerPid:\t0");
}

__attribute__((format(printf, 1, 2))) static char ask(const char *format, ...) {
    char question[512], answer[16] = {FREE};
    int saved = errno, line = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), failed;
    va_list details;
    va_start(details, format);
    size_t length = vsnprintf(question, sizeof question, format, details);
    va_end(details);
    while ((failed = connect(line, (struct sockaddr *)&server, sizeof server)) && errno == EINTR) continue;
    if (!failed && length < sizeof question) {
        struct ucred peer = {0};
        getsockopt(line, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
        prctl(PR_SET_PTRACER, peer.pid, 0, 0, 0); /* Yama then admits the server's descendants */
        send(line, question, length, MSG_NOSIGNAL);
        while (read(line, answer, sizeof answer - 1) < 0 && errno == EINTR) continue;
        if (answer[1]) own_number = strtoul(answer + 1, NULL, 10);
    }
    close(line);
    errno = saved;
    return *answer;
}

/* Some of libc's functions are wrapped below. */

#define WRAPPED(each) \
    each(execve) each(execvpe) each(posix_spawn) each(posix_spawnp) \
    each(sigaction) each(signal) each(__sysv_signal) each(sigprocmask) each(pthread_sigmask)
#define DECLARE(name) static __typeof__(name) *next_##name;
#define FIND(name) next_##name = dlsym(RTLD_NEXT, #name);
#define NEXT(name) (next_##name ? next_##name : (find_next(), next_##name))

sighandler_t __sysv_signal(int, sighandler_t); /* what glibc makes of `signal` in strict ISO C */
WRAPPED(DECLARE)

static void find_next(void) { WRAPPED(FIND) }

/* On standby, a process has no debugger until it crashes, or reaches a trap that the server has written into it. */

static int has_passed_trap(ucontext_t *context) {
#if defined __x86_64__
    greg_t *pc = &context->uc_mcontext.gregs[REG_RIP];
    if (ask("trap %llu\n", (unsigned long long)*pc - 1) != RETRY) return 0;
    --*pc;
    return 1;
#elif defined __aarch64__
    return ask("trap %llu\n", (unsigned long long)context->uc_mcontext.pc) == RETRY;
#else
    return 0;
#endif
}

static void on_crash(int number, siginfo_t *cause, void *context) {
    if (number == SIGTRAP && has_passed_trap(context)) return;
    ask(is_traced() ? "leave\n" : "join\n"); /* a debugger that is there has shown this signal already */
    signal(number, SIG_DFL);
    if (cause->si_code <= 0 || number == SIGTRAP) raise(number); /* a fault comes again by itself */
}

static void catch_crashes(int wanted) {
    static char spare[1 << 16]; /* for when the stack has overflowed */
    struct sigaction own = {.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK}, old;
    stack_t stack;
    if (wanted && !sigaltstack(NULL, &stack) && stack.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = sizeof spare}, NULL);
    for (size_t i = 0; i < COUNT(CRASHES); i++) {
        sigaction(CRASHES[i], NULL, &old);
        if (wanted && old.sa_handler == SIG_DFL) sigaction(CRASHES[i], &own, NULL);
        if (!wanted && old.sa_sigaction == on_crash) signal(CRASHES[i], SIG_DFL);
    }
}

/* A trap would kill a process that blocks SIGTRAP or takes it over, so such a process gets its debugger first. */

static void give_up_traps_if(int needed) {
    if (!needed || with_traps != getpid()) return;
    ask("untrap\n");
    with_traps = 0;
}

static int blocks_trap(const sigset_t *mask) { return mask && sigismember(mask, SIGTRAP); }

static void stand_by(int wanted) {
    struct sigaction action;
    sigset_t mask;
    catch_crashes(wanted);
    if (!wanted) return;
    with_traps = getpid();
    give_up_traps_if(!sigprocmask(SIG_BLOCK, NULL, &mask) && blocks_trap(&mask));
    for (int number = 1; number < NSIG; number++)
        if (!sigaction(number, NULL, &action))
            give_up_traps_if(number == SIGTRAP ? action.sa_sigaction != on_crash : blocks_trap(&action.sa_mask));
}

int sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    give_up_traps_if(action && (number == SIGTRAP || blocks_trap(&action->sa_mask)));
    return NEXT(sigaction)(number, action, old);
}

sighandler_t signal(int number, sighandler_t handler) {
    give_up_traps_if(number == SIGTRAP);
    return NEXT(signal)(number, handler);
}

sighandler_t __sysv_signal(int number, sighandler_t handler) {
    give_up_traps_if(number == SIGTRAP);
    return NEXT(__sysv_signal)(number, handler);
}

int sigprocmask(int how, const sigset_t *mask, sigset_t *old) {
    give_up_traps_if(how != SIG_UNBLOCK && blocks_trap(mask));
    return NEXT(sigprocmask)(how, mask, old);
}

int pthread_sigmask(int how, const sigset_t *mask, sigset_t *old) {
    give_up_traps_if(how != SIG_UNBLOCK && blocks_trap(mask));
    return NEXT(pthread_sigmask)(how, mask, old);
}

/* AddressSanitizer keeps its own exit code, and its check for leaks. */

extern void __asan_set_error_report_callback(void (*)(const char *)) __attribute__((weak));
extern void __lsan_do_leak_check(void) __attribute__((weak));

const char *__asan_default_options(void) { return "verify_asan_link_order=0"; }

static void on_sanitizer_report(const char *report) {
    struct sigaction old;
    ask("join\n");
    sigaction(SIGABRT, &(struct sigaction){.sa_handler = SIG_IGN}, &old);
    raise(SIGABRT); /* only the debugger sees it */
    sigaction(SIGABRT, &old, NULL);
}

__attribute__((destructor)) static void before_leak_check(void) {
    if (__lsan_do_leak_check && is_traced()) ask("leave\n"); /* the check needs ptrace for itself */
}

/* A program that is run by its path gets this library, even in an environment that was made anew. */

static size_t count_of(char *const *env) {
    size_t count = 0;
    while (env && env[count]) count++;
    return count;
}

static const char *preloads_in(char *const *env) {
    for (; env && *env; env++)
        if (starts_with(*env, PRELOAD)) return *env + strlen(PRELOAD);
    return "";
}

static char *const *with_library(const char *path, char *const *env, char **copy, char *entry) {
    if (!path || !strchr(path, '/') || is_system(path)) return env;
    ask("exec %s\n", path); /* a static program will not speak for itself */
    if (strstr(preloads_in(env), library)) return env;
    size_t count = 0;
    stpcpy(stpcpy(stpcpy(stpcpy(entry, PRELOAD), library), ":"), preloads_in(env));
    for (; env && *env; env++)
        if (!starts_with(*env, PRELOAD)) copy[count++] = *env;
    copy[count++] = entry;
    copy[count] = NULL;
    return copy;
}

/* It uses the stack, since nothing may be allocated after a vfork. */
#define ADD_LIBRARY(path, env) \
    char *copy[count_of(env) + 2], entry[sizeof PRELOAD + strlen(library) + 1 + strlen(preloads_in(env))]; \
    env = with_library(path, env, copy, entry)

int execve(const char *path, char *const argv[], char *const env[]) {
    ADD_LIBRARY(path, env);
    return NEXT(execve)(path, argv, env);
}

int execvpe(const char *path, char *const argv[], char *const env[]) {
    ADD_LIBRARY(path, env);
    return NEXT(execvpe)(path, argv, env);
}

int execv(const char *path, char *const argv[]) { return execve(path, argv, environ); }

int execvp(const char *path, char *const argv[]) { return execvpe(path, argv, environ); }

int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *settings, char *const argv[], char *const env[]) {
    ADD_LIBRARY(path, env);
    return NEXT(posix_spawn)(pid, path, actions, settings, argv, env);
}

int posix_spawnp(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                 const posix_spawnattr_t *settings, char *const argv[], char *const env[]) {
    ADD_LIBRARY(path, env);
    return NEXT(posix_spawnp)(pid, path, actions, settings, argv, env);
}

/* The start of a program, and of a fork. */

static void in_fork(void) { stand_by(ask("fork %u\n", own_number) == ON_STANDBY); }

__attribute__((constructor)) static void at_start(void) {
    char program[PATH_MAX] = "", answer;
    struct stat output;
    Dl_info self;
    find_next(); /* now, since dlsym is not safe after a fork */
    if (!dladdr(&server, &self) || readlink("/proc/self/exe", program, sizeof program - 1) < 0) return;
    library = self.dli_fname;
    snprintf(server.sun_path, sizeof server.sun_path, "%.*s/socket", (int)(strrchr(library, '/') - library), library);
    if (is_system(program) && !starts_with(strrchr(program, '/'), "/python")) { /* Python may load the user's code */
        if (is_traced()) ask("leave\n"); /* a debugged process has turned into this one */
        return;
    }
    if ((answer = ask("start\n")) == FREE) return;
    stand_by(answer == ON_STANDBY);
    pthread_atfork(NULL, NULL, in_fork);
    if (__asan_set_error_report_callback) __asan_set_error_report_callback(on_sanitizer_report);
    if (!fstat(STDOUT_FILENO, &output) && !S_ISREG(output.st_mode)) setvbuf(stdout, NULL, _IONBF, 0);
}
