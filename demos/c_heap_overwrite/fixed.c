#include <stdio.h>
#include <stdlib.h>

struct account { char owner[16]; long balance; };

static void rename_owner(struct account *account, const char *name) {
    snprintf(account->owner, sizeof account->owner, "%s", name);
}

int main(void) {
    struct account *account = calloc(1, sizeof *account);
    account->balance = 1000;
    rename_owner(account, "Ada Lovelace");
    rename_owner(account, "Augusta Ada Byron");
    printf("%s has %ld\n", account->owner, account->balance);
    free(account);
    return 0;
}
