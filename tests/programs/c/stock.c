#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct item { int id, count; char name[40]; };

int restocks, sold[4];
long tally;

static void restock(int *count, int amount) {
    *count += amount; // @restock
    restocks++; // @restocked
}

static int earlier(void) {
    int stale = 77;
    return stale;
}

static int later(void) {
    int fresh = 5; // @fresh
    return fresh; // @later
}

int main(int argc, char **argv) {
    restocks = 100; // @first
    struct item item = {1, 10, ""}, spare = {2, 33, "a name that takes several stores"};
    void *(*copy)(void *, const void *, size_t) = memcpy, *(*fill)(void *, int, size_t) = memset;
    int *price = malloc(sizeof *price);
    *price = 250; // @price
    for (int day = 0; day < 12; day++) {
        sold[2] += 3; // @sell
        if (day == 4) {
            sold[2] -= 1; // @return
        }
        restock(&item.count, day + 1);
    }
    sold[2] *= 2; // @double
    for (int round = 0; round < 2; round++) {
        copy(&spare, &item, sizeof item); // @copy
        fill(&spare, 7, sizeof spare); // @fill
    }
    const char *label = "sold out"; // @label
    earlier();
    later();
    for (int i = argc > 1 ? atoi(argv[1]) : 0; i > 0; i--) {
        tally += i; // @tally
    }
    price = NULL; // @null
    return *price; // @crash
}
