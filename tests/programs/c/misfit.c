#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char block[1000000];

static void flood(int megabytes) {
    for (size_t i = 0; i < sizeof block; i++)
        block[i] = i % 100 == 99 ? '\n' : 'x';
    while (megabytes--)
        fwrite(block, 1, sizeof block, stdout); // @flood
}

int main(int argc, char **argv) {
    const char *how = argv[1];
    puts("begun"); // @begun
    if (!strcmp(how, "close")) {
        for (int descriptor = 0; descriptor < 3; descriptor++)
            close(descriptor);
    } else if (!strcmp(how, "exec")) {
        execl(argv[0], argv[0], "again", NULL);
    } else if (!strcmp(how, "again")) {
        puts("again");
    } else if (!strcmp(how, "flood")) {
        flood(atoi(argv[2]));
        puts("flooded");
    }
    for (int ticks = 0;;) {
        ticks += 1; // @tick
        usleep(10000);
    }
}
