package cases;

import java.util.*;

/** Has code in lambdas, inner classes and overloads, and fields that threads write. */
class Places {
    static class Account {
        int balance;

        Account(int balance) { // @construct
            this.balance = balance;
        }

        void add(int amount) {
            balance += amount; // @addint
        }

        void add(String amount) {
            add(Integer.parseInt(amount)); // @addtext
        }
    }

    public static void main(String[] args) throws Exception {
        Account first = new Account(1), second = new Account(2);
        Arrays.asList(5, 6).forEach(amount -> first.add(amount)); // @lambda
        Runnable task = new Runnable() {
            public void run() { // @signature
                second.add("7"); // @anonymous
            }
        };
        Thread other = new Thread(task);
        other.start();
        other.join();
        System.out.println(String.valueOf( // @split
                first.balance + second.balance).concat(
                String.valueOf(args.length)));
        for (int turn = 0; turn < 2; turn++) { // @for
            try {
                if (turn == 0) continue;
                first.add(0);
            } finally {
                System.out.println(turn); // @finally
            }
        }
    }
}
