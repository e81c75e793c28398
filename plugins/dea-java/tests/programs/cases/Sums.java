package cases;

import static java.lang.Math.*;

import java.util.*;

/** Has things for expressions to use. */
class Sums {
    static final int LIMIT = 10;
    private final List<String> names = new ArrayList<>(Arrays.asList("jam", "tea"));
    private byte small = 1;

    static class Unloaded {
        static int twice(int n) {
            return 2 * n;
        }
    }

    static String pick(int value) { return "int"; }
    static String pick(long value) { return "long"; }
    static String pick(Object value) { return "Object"; }
    static String pick(Number value) { return "Number"; }
    static String pick(String first, int... rest) { return "varargs " + rest.length; }
    static String either(String value) { return "String"; }
    static String either(Integer value) { return "Integer"; }

    int fail() {
        throw new IllegalStateException("no stock");
    }

    void run(Object thing, Integer boxed) {
        int[] numbers = {3, 4};
        Map<String, Integer> stock = new TreeMap<>(Collections.singletonMap("tea", 7));
        new Runnable() {
            public void run() {
                System.out.println(numbers[0] + small); // @inner
            }
        }.run(); // @sums
        for (String name : names) {
            System.out.println(name + abs(boxed) + stock); // @name
        }
    }

    public static void main(String[] args) {
        new Sums().run("text", 1000);
    }
}
