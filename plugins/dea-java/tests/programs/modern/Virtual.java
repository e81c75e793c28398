import java.util.concurrent.Phaser;

class Virtual {
    static final Phaser both = new Phaser(2);

    static void cross(Object first, Object second) {
        synchronized (first) {
            both.arriveAndAwaitAdvance(); // @virtual
            synchronized (second) { System.out.println("never"); } // @crossed
        }
    }

    public static void main(String[] args) throws Exception {
        Object left = "left", right = "right";
        Thread one = Thread.startVirtualThread(() -> cross(left, right)), other = Thread.startVirtualThread(() -> cross(right, left));
        Thread.startVirtualThread(() -> System.out.println(args[0])).join(); // @nothing
        while (one.getState() != Thread.State.BLOCKED || other.getState() != Thread.State.BLOCKED) Thread.yield();
        System.out.println("stuck");
        one.join();
    }
}
