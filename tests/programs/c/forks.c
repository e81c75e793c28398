#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static int work(int role) {
    return role + 40; // @work
}

int main(void) {
    int status;
    if (fork() == 0)
        return work(1);
    wait(&status);
    printf("child gave %d\n", WEXITSTATUS(status));
    return work(2);
}
