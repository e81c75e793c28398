/* The longest stretch that two texts share. */
#include <stdio.h>
#include <string.h>

struct match { int a, b, size; };

static struct match longest(const char *left, const char *right) {
    int rows = strlen(left), columns = strlen(right), pairs = 0, hits = 0, run = 0, i = 0, j = 0;
    int previous[64] = {0}, current[64] = {0};
    struct match best = {0, 0, 0};
    char letter = 0;
    for (i = 0; i < rows; i++) {
        letter = left[i]; // @start
        for (j = 0; j < columns; j++) {
            pairs += 1;
            run = letter == right[j] ? previous[j] + 1 : 0;
            current[j + 1] = run;
            hits += run > 0;
            if (run > best.size)
                best = (struct match){i - run + 1, j - run + 1, run};
        }
        memcpy(previous, current, sizeof current);
    }
    return best;
}

int main(void) {
    printf("%d\n", longest("the quick brown fox jumps over the lazy dog", "the quack brawn fix jumps over a hazy log").size);
    return 0;
}
