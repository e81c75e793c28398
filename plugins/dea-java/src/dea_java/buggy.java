/** Adds up 0 to 9,999. It should print 49995000. */
class Buggy {

    static int checksum() {
        int total = 0;
        for (int index = 0; index < 10000; index++) {
            int item = index;
            if (index == 4096)
                item = index - 1;
            total += item;
        }
        return total;
    }

    public static void main(String[] args) {
        System.out.println(checksum());
    }
}
