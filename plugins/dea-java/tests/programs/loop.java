class Loop {
    static int checksum(int count) {
        int total = 0, item = 0; // @first
        for (int index = 0; index < count; index++) {
            item = index * 2; // @double
            // @comment
            total += item; // @add
        }
        return total; // @return
    }

    public static void main(String[] args) {
        int result = checksum(60); // @call
        System.out.println(result); // @print
    }
}
