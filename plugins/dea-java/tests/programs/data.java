class Data {
    static class Address {
        int floor = 2, zip = 1000;
    }

    static class Customer {
        int age = 30;
        Address address = new Address();
    }

    static class Order {
        int id = 1;
        Customer customer = new Customer();
    }

    public static void main(String[] args) {
        int where = Integer.parseInt(args[0]);
        int[] numbers = java.util.stream.IntStream.range(0, 100_000).toArray();
        Order order = new Order();
        String text = new String(new char[1_000_000]).replace('\0', 'x');
        numbers[where] = -1; // @element
        order.customer.address.zip = 2000; // @field
        System.out.println(numbers[0] + order.id + text.length()); // @done
    }
}
