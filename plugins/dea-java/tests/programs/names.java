class Names {
    static int level = 1;

    static int shadow() {
        int level = 3;
        level += 1; // @shadow
        return level;
    }

    static int declare(int first, int second) {
        int other = first * second;
        int total = 0;
        for (int turn = 0; turn < 2; turn++) {
            total += turn; // @before
            int later = 7; // @declare
            total += later;
        }
        return total + other;
    }

    public static void main(String[] args) {
        System.out.println(shadow() + declare(2, 5) + level);
    }
}
