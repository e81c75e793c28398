import java.util.*;

class Keys {
    static class Seat {
        int row = 1;
    }

    public static void main(String[] args) {
        String stem = String.join("", Collections.nCopies(300, "k"));
        Seat left = new Seat(), right = new Seat();
        Map<String, Integer> texts = new HashMap<>();
        Map<Seat, Integer> seats = new HashMap<>();
        texts.put(stem + "a", 11);
        texts.put(stem + "b", 22);
        seats.put(left, 11);
        seats.put(right, 22);
        texts.put(stem + "a", 33); // @texts
        seats.put(left, 33); // @seats
        System.out.println(texts.size() + seats.size());
    }
}
