import java.util.*;

class Recent {
    record Item(String name, List<Integer> prices) {}

    public static void main(String[] args) {
        var item = new Item("tea", List.of(1, 2, 3));
        Object[] few = {List.of(), List.of(1), List.of(1, 2), Set.of(1), Map.of(1, 2), Set.of(1, 2, 3), Map.of(1, 2, 3, 4)};
        System.out.println(few[few.length] + item.name()); // @recent
    }
}
