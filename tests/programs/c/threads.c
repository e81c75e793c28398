#include <pthread.h>
#include <stdio.h>

static pthread_barrier_t gate;

static void *work(void *argument) {
    long worker = (long)argument;
    pthread_barrier_wait(&gate);
    long share = worker * 10; // @work
    pthread_barrier_wait(&gate); // @meet
    return (void *)share;
}

int main(void) {
    pthread_t workers[3];
    pthread_barrier_init(&gate, NULL, 3);
    for (long i = 0; i < 3; i++)
        pthread_create(&workers[i], NULL, work, (void *)(i + 1));
    for (int i = 0; i < 3; i++)
        pthread_join(workers[i], NULL);
    puts("joined");
    return 0;
}
