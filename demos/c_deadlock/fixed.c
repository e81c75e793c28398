#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static pthread_mutex_t stock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;

static void *sell(void *unused) {
    for (int sale = 0; sale < 100; sale++) {
        pthread_mutex_lock(&stock);
        usleep(1000);
        pthread_mutex_lock(&ledger);
        pthread_mutex_unlock(&ledger);
        pthread_mutex_unlock(&stock);
    }
    return unused;
}

static void *audit(void *unused) {
    for (int round = 0; round < 100; round++) {
        pthread_mutex_lock(&stock);
        usleep(1000);
        pthread_mutex_lock(&ledger);
        pthread_mutex_unlock(&ledger);
        pthread_mutex_unlock(&stock);
    }
    return unused;
}

int main(void) {
    pthread_t seller, auditor;
    pthread_create(&seller, NULL, sell, NULL);
    pthread_create(&auditor, NULL, audit, NULL);
    pthread_join(seller, NULL);
    pthread_join(auditor, NULL);
    puts("books closed");
    return 0;
}
