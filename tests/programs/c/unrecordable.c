#include <unistd.h>

int main(void) {
    long result = syscall(9999);
    return result == 0; // @after
}
