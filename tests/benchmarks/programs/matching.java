/** The longest stretch that two texts share. */
class Matching {
    static class Match {
        int a, b, size;

        Match(int a, int b, int size) {
            this.a = a;
            this.b = b;
            this.size = size;
        }
    }

    static Match longest(String left, String right) {
        int rows = left.length(), columns = right.length(), pairs = 0, hits = 0, run = 0, i = 0, j = 0;
        int[] previous = new int[64], current = new int[64];
        Match best = new Match(0, 0, 0);
        char letter;
        for (i = 0; i < rows; i++) {
            letter = left.charAt(i); // @start
            for (j = 0; j < columns; j++) {
                pairs += 1;
                run = letter == right.charAt(j) ? previous[j] + 1 : 0;
                current[j + 1] = run;
                hits += run > 0 ? 1 : 0;
                if (run > best.size) best = new Match(i - run + 1, j - run + 1, run);
            }
            System.arraycopy(current, 0, previous, 0, current.length);
        }
        return best;
    }

    public static void main(String[] args) {
        String left = "the quick brown fox jumps over the lazy dog", right = "the quack brawn fix jumps over a hazy log";
        System.out.println(longest(left, right).size);
    }
}
