package cases;

import java.util.Scanner;

/** Answers each line of its input, and exits with their number. */
class Echo {
    static class Late {
        static String answer() {
            return "old";
        }
    }

    static String answer(String line) {
        return line.equals("late") ? Late.answer() : "heard " + line; // @answer
    }

    public static void main(String[] args) {
        int lines = 0;
        System.out.println("ready");
        for (Scanner input = new Scanner(System.in); input.hasNextLine(); lines++) {
            System.out.println(answer(input.nextLine()));
        }
        System.exit(lines);
    }
}
