import java.util.concurrent.Phaser;

class Threads {
    static final Phaser started = new Phaser(3), met = new Phaser(3);

    static int work(int worker) {
        started.arriveAndAwaitAdvance();
        int share = worker * 10; // @work
        met.arriveAndAwaitAdvance(); // @meet
        return share;
    }

    public static void main(String[] args) throws InterruptedException {
        Thread[] all = {new Thread(() -> work(1)), new Thread(() -> work(2)), new Thread(() -> work(3))};
        for (Thread thread : all) thread.start();
        for (Thread thread : all) thread.join();
        System.out.println("joined");
    }
}
