#include <stdexcept>
#include <vector>

int descend(int level) {
    if (level == 2)
        throw std::runtime_error("two");
    return level ? descend(level - 1) + 1 : 0;
}

int main() {
    try {
        descend(3);
    } catch (std::exception &) {
    }
    std::vector<int> rows = {descend(1)};
    rows.push_back(2); // @grow
    return 0; // @done
}
