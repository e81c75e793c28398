#include <stdio.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

int served;

static void serve(int request) {
    served++; // @serve
    printf("%c%d\n", request, served);
}

int main(void) {
#ifdef __linux__
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
#endif
    setbuf(stdout, NULL);
    puts("ready");
    for (int request; (request = getchar()) != EOF;) // @wait
        serve(request);
    return 0;
}
