package shop;

public class Till {
    static int share(int cents, int people) {
        return cents / people; // @share
    }

    public static void main(String[] args) {
        System.out.println(share(100, 3));
    }
}
