#include <stdio.h>
#include <unistd.h>

int main(void) {
    pid_t child = fork();
    if (child == 0) {
        setsid();
        execlp("sleep", "sleep", "600", NULL);
        _exit(1);
    }
    printf("child %d\n", child);
    getchar(); // @wait
    return 0;
}
