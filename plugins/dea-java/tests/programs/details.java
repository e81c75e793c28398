class Details {
    static class Link {
        int value;
        Link next;

        Link(int value, Link next) {
            this.value = value;
            this.next = next;
        }
    }

    static double add(double left, double right) {
        return left + right; // @add
    }

    static String label(String name) {
        return name; // @label
    }

    public static void main(String[] args) {
        Link first = new Link(1, new Link(2, new Link(3, null)));
        double share = 0.3;
        share = add(0.1, 0.2); // @digits
        first.next.next.value = 9; // @far
        int count = 0;
        for (String name : new String[] {"te", "teas", "a=b", "tea"}) {
            count += label(name).length(); // @count
        }
        if (share > 0.3) {
            count++;
        }
        System.out.println(count + first.next.next.value);
    }
}
