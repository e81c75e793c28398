#include <dlfcn.h>
#include <stdio.h>

int main(void) {
    int (*triple)(int) = (int (*)(int))dlsym(dlopen("./libplugin.so", RTLD_NOW), "triple");
    printf("%d %d\n", triple(4), triple(5));
    return 0;
}
