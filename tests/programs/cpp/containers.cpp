#include <cstdio>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

struct Shape { virtual ~Shape() = default; int sides = 0; };
struct Square : Shape { Square() { sides = 4; } double side = 0.1; };
struct Item { std::string name; int count; };

template <typename Table> static int size_of(const Table &table) {
    return table.size(); // @template
}

int main() {
    std::string name = "Ada \"A\"";
    std::vector<int> numbers = {1, 2, 3};
    std::vector<Item> items = {{"nut", 5}};
    std::map<std::string, int> stock = {{"bolt", 2}, {"nut", 5}}; // @unconstructed
    std::unordered_map<int, std::string> names = {{7, "seven"}};
    std::set<int> primes = {3, 2};
    std::list<int> chain = {4, 5};
    std::deque<int> queue = {8, 9};
    std::optional<int> some = 6, none;
    std::unique_ptr<Shape> shape = std::make_unique<Square>();
    std::shared_ptr<Item> shared = std::make_shared<Item>(Item{"washer", 1});
    numbers[1] = 20; // @ready
    stock["nut"] = 4;
    items[0].name = "cap";
    shared->count = 2;
    numbers.push_back(4);
    std::printf("%d %d\n", size_of(stock), stock["nut"]); // @done
    return 0;
}
