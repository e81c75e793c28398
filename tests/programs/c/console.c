#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char line[4096];

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++)
        printf("arg [%s]\n", argv[i]);
    printf("env [%s]\n", getenv("DEA_SAMPLE") ? getenv("DEA_SAMPLE") : "unset");
    printf("cwd [%s]\n", getcwd(line, sizeof line));
    printf("tty [%d]\n", isatty(0));
    fputs("complaint\n", stderr);
    int lines = 0;
    for (;;) {
        printf("name? ");
        if (!fgets(line, sizeof line, stdin)) // @read
            break;
        lines += 1; // @count
        printf("hello %s", line);
    }
    return lines;
}
