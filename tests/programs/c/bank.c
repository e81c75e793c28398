#include <stdio.h>
#include <string.h>

struct account { int id, balance; };

int transfers;
long history[64];

static void charge(struct account *account, int fee) {
    account->balance -= fee; // @charge
    transfers++; // @count
}

static int audit(void) {
    int checked = 0;
    checked += 2; // @audit
    return checked;
}

int main(int argc, char **argv) {
    struct account account = {1, 100};
    int (*check)(void) = audit;
    charge(&account, 3); // @open
    charge(&account, 90);
    printf("%s has %d\n", argv[0], account.balance);
    size_t length = strlen(argv[argc - 1]);
    check(); // @late
    return length == 0; // @end
}
