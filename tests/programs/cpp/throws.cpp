#include <cstdio>
#include <stdexcept>

namespace shop { struct SoldOut : std::runtime_error { using runtime_error::runtime_error; }; }

static void order(int count) {
    if (count == 1)
        throw 42; // @int
    if (count == 2)
        throw std::invalid_argument("two is too few"); // @standard
    throw shop::SoldOut("none left"); // @own
}

int main() {
    for (int count = 1; count <= 3; count++) {
        try {
            order(count);
        } catch (...) {
            std::puts("caught");
        }
    }
    order(4);
}
