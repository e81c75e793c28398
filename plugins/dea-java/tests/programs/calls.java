class Calls {
    static int square(int n) {
        int product = n * n; // @square
        return product;
    }

    static int add(int a, int b) {
        return a + b; // @add
    }

    static int descend(int level) {
        if (level == 0) {
            return 0; // @bottom
        }
        return descend(level - 1) + 1; // @recurse
    }

    public static void main(String[] args) {
        int side = 3; // @side
        int area = square(side); // @area
        int both = add(square(2), square(5)); // @both
        System.out.println(area); // @library
        int depth = descend(990); // @descend
        System.out.println(both + depth); // @last
    }
}
