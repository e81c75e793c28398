#include <set>
#include <string>
#include <unordered_set>
#include <vector>

int main() {
    std::string brief = "Ada", lengthy = "more text than a string holds in itself";
    std::vector<int> row{4, 5};
    std::set<char> letters{'a', 'b'}, none;
    std::unordered_set<long> ids{7};
    auto second = row.begin() + 1;
    auto last = --letters.end(), past = letters.end(), nothing = none.begin();
    auto id = ids.begin();
    return 0; // @ready
}
