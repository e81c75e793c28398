package cases;

import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.*;

/** Deadlocks on a monitor and a lock. */
class Stuck {
    static final Phaser both = new Phaser(2);
    static final Lock lock = new ReentrantLock();
    private final List<Integer> items = new ArrayList<>(Arrays.asList(4, 5));

    List<Integer> getItems() {
        return items;
    }

    synchronized void monitorFirst() {
        both.arriveAndAwaitAdvance();
        lock.lock(); // @wantslock
    }

    void lockFirst() {
        lock.lock();
        both.arriveAndAwaitAdvance();
        synchronized (this) { items.clear(); } // @wantsmonitor
    }

    synchronized int guarded() {
        return 1;
    }

    public static void main(String[] args) throws Exception {
        Stuck stuck = new Stuck();
        Thread one = new Thread(stuck::monitorFirst), other = new Thread(stuck::lockFirst);
        one.start();
        other.start();
        while (!((ReentrantLock) lock).hasQueuedThreads() || one.getState() != Thread.State.WAITING || other.getState() != Thread.State.BLOCKED) {
            Thread.yield();
        }
        System.out.println("stuck"); // @stuck
        one.join();
    }
}
