#include <stdio.h>
#include <unistd.h>

static int tick(int ticks) {
    return ticks + 1; // @tick
}

static int spin(void) {
    int ticks = 0;
    int running = 1;
    puts("spinning");
    while (running) {
        ticks = tick(ticks); // @loop
        usleep(2000);
    }
    return 7;
}

int main(void) {
    int result = spin(); // @spin
    printf("%d\n", result); // @after
    return 0;
}
