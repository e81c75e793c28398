package cases;

import java.math.*;
import java.time.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;

/** Holds values of many kinds, and prints how Java itself spells each. */
class Shelf {
    enum Size { SMALL, LARGE { } }

    static class Base {
        private int count = 1;
    }

    static class Loud extends Base {
        int count = 2;
        Loud self = this;

        @Override
        public String toString() {
            throw new AssertionError("toString was run");
        }
    }

    static class Tagged extends ArrayList<Integer> {
        int tag = 7;
    }

    static <T extends Collection<Integer>> T filled(T collection) {
        Collections.addAll(collection, 30, 1, 200);
        return collection;
    }

    static <T extends Map<Integer, Integer>> T filled(T map) {
        for (int key = 0; key < 12; key++) map.put(key * 1024, key); // so many collide that a bucket becomes a tree
        return map;
    }

    public static void main(String[] args) {
        ArrayDeque<Integer> wrapped = filled(new ArrayDeque<>());
        wrapped.addFirst(9);
        Object[] kinds = {
            filled(new ArrayList<>()), filled(new LinkedList<>()), filled(new Vector<>()), filled(new PriorityQueue<>()), wrapped,
            filled(new HashSet<>()), filled(new LinkedHashSet<>()), filled(new TreeSet<>()), filled(new CopyOnWriteArrayList<>()),
            filled(new LinkedBlockingQueue<>()), filled(new ArrayBlockingQueue<>(4)), filled(ConcurrentHashMap.<Integer>newKeySet()),
            filled(new HashMap<>()), filled(new LinkedHashMap<>()), filled(new TreeMap<>()), filled(new ConcurrentHashMap<>()),
            filled(new HashMap<>()).keySet(), filled(new LinkedHashMap<>()).values(), filled(new ArrayList<>()).subList(1, 3),
            Arrays.asList(1, null), Collections.unmodifiableList(filled(new ArrayList<>())), Collections.emptyMap(),
            Collections.synchronizedMap(filled(new TreeMap<>())), Collections.singletonMap(1, 2), Collections.singleton(4),
            new EnumMap<>(Collections.singletonMap(Size.LARGE, 3)), EnumSet.allOf(Size.class), Size.LARGE,
            Optional.of(5), Optional.empty(), 5L, 0.1f, true, new AtomicInteger(4), new BigDecimal("-1.50"),
            new BigDecimal("123456789012345678901234567890.5"), BigInteger.TEN.pow(30).negate(), new UUID(1, 2),
            LocalDate.of(2024, 2, 29), LocalDateTime.of(2024, 2, 29, 3, 4, 5, 6000), Instant.ofEpochMilli(1500), Duration.ofMinutes(90),
            ZonedDateTime.of(2024, 7, 1, 3, 4, 0, 0, ZoneId.of("Europe/Oslo")), OffsetDateTime.of(2024, 7, 1, 3, 4, 0, 0, ZoneOffset.UTC),
            Period.ofDays(3), java.nio.file.Paths.get("a", "b.txt"),
        };
        for (Object kind : kinds) System.out.println(kind);
        change(); // @kinds
    }

    static void change() {
        int[][] large = new int[400][1];
        Map<String, List<Integer>> orders = new HashMap<>(Collections.singletonMap("tea", filled(new ArrayList<>())));
        Map<Size, Integer> stock = new EnumMap<>(Collections.singletonMap(Size.LARGE, 3));
        Set<Long> seen = new HashSet<>(Arrays.asList(1L, 2L));
        StringBuilder text = new StringBuilder("a€\n");
        Loud loud = new Loud();
        Tagged tagged = filled(new Tagged());
        orders.get("tea").set(1, 2); // @changes
        stock.put(Size.LARGE, 4);
        seen.add(3L);
        text.append('"');
        ((Base) loud).count++;
        tagged.tag++;
        large[399][0] = 1;
    }
}
