class Crash {
    static int fetch(int[] table, int slot) {
        return table[slot]; // @fault
    }

    public static void main(String[] args) {
        System.out.println("before");
        System.out.println(fetch(null, 4)); // @call
    }
}
