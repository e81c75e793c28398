#include <stdlib.h>

int main(int argc, char **argv) {
    long total = 0;
    int count = atoi(argv[1]); // @start
    for (int index = 0; index <= count; index++)
        total += index; // @hot
    return total < 0;
}
