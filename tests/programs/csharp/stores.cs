using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Collections.Immutable;
using System.Collections.ObjectModel;
using System.Diagnostics;
using System.Text;
using System.Text.Json;
using System.Threading;
using System.Threading.Tasks;

[DebuggerDisplay("#{Id} {buyer.Name,nq} \\{{Tags.Count}\\} {Note}")]
class Ticket(int id)
{
    public int Id { get; } = id;
    public string Note = "aisle";
    public List<string> Tags = ["paid"];
    Buyer buyer = new();
}

[DebuggerDisplay("{Describe(),nq}")]
class Buyer
{
    public string Name = "Ada";
    string Describe() => "ran";
}

class Stores
{
    static void Sorted()
    {
        var set = new SortedSet<int> { 30, 10, 20 };
        var byName = new SortedDictionary<string, int> { ["b"] = 2, ["a"] = 1 };
        var byDay = new SortedList<DayOfWeek, int> { [DayOfWeek.Friday] = 5, [DayOfWeek.Monday] = 1 };
        var chain = new LinkedList<Buyer>([new(), new() { Name = "Bo" }]);
        var jobs = new PriorityQueue<string, int>([("late", 2), ("soon", 1)]);
        chain.Last.Value.Name = "Cy"; // @sorted
        byName["b"]++;
    }

    static void Concurrent()
    {
        var seats = new ConcurrentDictionary<int, string>(1, 3) { [1] = "a", [2] = "b" };
        var queue = new ConcurrentQueue<int>([1, 2, 3]);
        var stack = new ConcurrentStack<int>([1, 2]);
        var bag = new ConcurrentBag<int> { 1, 2 };
        var belt = new BlockingCollection<int> { 7 };
        queue.TryDequeue(out _);
    } // @concurrent

    static void Immutable()
    {
        ImmutableArray<int> array = [1, 2], none = [];
        ImmutableList<int> list = [3, 4, 5];
        ImmutableHashSet<int> set = [6];
        var map = ImmutableDictionary<string, int>.Empty.Add("a", 1);
        var sorted = ImmutableSortedDictionary<int, char>.Empty.Add(2, 'b').Add(1, 'a');
        var queue = ImmutableQueue.Create(1).Enqueue(2).Enqueue(3);
        IReadOnlyList<int> literal = [8, 9];
        var view = new ReadOnlyDictionary<string, int>(new Dictionary<string, int> { ["k"] = 0 });
    } // @immutable

    static void Slices()
    {
        int[] numbers = [1, 2, 3, 4];
        Span<int> span = numbers.AsSpan(1, 2);
        ReadOnlySpan<char> word = "a word".AsSpan(2);
        Memory<int> memory = numbers.AsMemory(2);
        var segment = new ArraySegment<int>(numbers, 0, 1);
        span[0] = 20; // @slices
    }

    static void Texts()
    {
        var id = new Guid("f1e2d3c4-aaaa-bbbb-8899-00112233ee55");
        var moment = new DateTimeOffset(2024, 2, 29, 23, 30, 0, 250, TimeSpan.FromHours(-5.5));
        var utc = moment.UtcDateTime;
        var owed = -new TimeSpan(1, 2, 3, 4, 5);
        var owners = new Dictionary<Guid, TimeOnly> { [id] = new(9, 5) };
        var text = new StringBuilder("say \"hi\"", 8).Append('\n');
        object json = JsonDocument.Parse("""{ "a": [1, "x y"] }""").RootElement;
        var ticket = new Ticket(7);
        ticket.Tags.Add("late"); // @texts
    }

    static async Task<int> Later(Task wait)
    {
        await wait;
        return 42;
    }

    static void Tasks()
    {
        var gate = new TaskCompletionSource();
        var answer = Later(gate.Task);
        var failed = Task.FromException(new TimeoutException("slow"));
        var ready = new ValueTask<string>("now");
        gate.SetResult(); // @tasks
    }

    static void Sleep(Ticket ticket, DateOnly day, Dictionary<int, int> counts)
    {
        Thread.Sleep(Timeout.Infinite); // @sleep
    }

    static void Main()
    {
        Sorted();
        Concurrent();
        Immutable();
        Slices();
        Texts();
        Tasks();
        Sleep(new Ticket(8), new DateOnly(2024, 1, 2), new() { [1] = 2 });
    }
}
