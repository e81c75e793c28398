#include <stdio.h>

static int fetch(int *table, int slot) {
    return table[slot]; // @fault
}

int main(void) {
    puts("before");
    printf("%d\n", fetch(NULL, 4)); // @call
    return 0;
}
