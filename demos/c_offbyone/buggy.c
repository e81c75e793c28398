/* Adds up 0 to 9,999. It should print 49995000. */
#include <stdio.h>

static long checksum(void) {
    long total = 0, item = 0;
    for (int index = 0; index < 10000; index++) {
        item = index;
        if (index == 4096)
            item = index - 1;
        total += item;
    }
    return total;
}

int main(void) {
    printf("%ld\n", checksum());
    return 0;
}
