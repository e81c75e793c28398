#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct address { int floor, zip; };
struct customer { int age; struct address address; };
struct order { int id; struct customer customer; };

int main(int argc, char **argv) {
    int where = atoi(argv[1]);
    int numbers[100000];
    for (int i = 0; i < 100000; i++)
        numbers[i] = i;
    struct order order = {1, {30, {2, 1000}}};
    char text[1000001] = {0};
    memset(text, 'x', 1000000);
    numbers[where] = -1; // @element
    order.customer.address.zip = 2000; // @field
    printf("%d %d %zu\n", numbers[0], order.id, strlen(text)); // @done
    return 0;
}
