#include <stdio.h>

static int checksum(int count) {
    int total = 0; // @first
    for (int index = 0, item = 0; index < count; index++) {
        item = index * 2; // @double
        // @comment
        total += item; // @add
    }
    return total; // @return
}

int main(void) {
    int result = checksum(60); // @call
    printf("%d\n", result); // @print
    return 0;
}
