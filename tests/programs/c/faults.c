#include <assert.h>
#include <stdlib.h>
#include <string.h>

struct node { int value; struct node *next; };

static int second(struct node *list) {
    struct node *next = list->next;
    return next->value; // @null
}

static void withdraw(int balance) {
    assert(balance >= 0); // @assert
}

static void overflow(int count) {
    int *slots = malloc(count * sizeof *slots);
    slots[count] = 1; // @overflow
    free(slots);
}

static int descend(int level) {
    return descend(level + 1) + 1;
}

static void smash(void) {
    memset(__builtin_frame_address(0), 0x41, 64);
}

int main(int argc, char **argv) {
    struct node only = {1, NULL};
    switch (argv[argc - 1][0]) {
    case 'n': return second(&only);
    case 'a': withdraw(-5); break;
    case 'o': overflow(4); break;
    case 'd': return descend(0);
    case 's': smash(); break;
    }
    abort(); // @abort
}
