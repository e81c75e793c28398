package market

data class Fruit(val name: String, var price: Int)

inline fun twice(block: () -> Unit) {
    block()
    block()
}

fun total(fruit: List<Fruit>): Int {
    var sum = 0 // @ktfirst
    fruit.forEach { item ->
        sum += item.price // @ktsum
    }
    return sum
}

fun main() {
    val basket = mutableListOf(Fruit("fig", 3), Fruit("pear", 4))
    twice {
        basket[0].price += 1 // @kttwice
    }
    runCatching { basket[7] }
    try {
        basket[8]
    } catch (expected: IndexOutOfBoundsException) {
        println(total(basket))
    }
    check(basket.isEmpty()) { "not empty" } // @ktcheck
}
