using System;
using System.Collections.Generic;
using System.Threading.Tasks;

namespace Shop;

record Item(string Name, decimal Price);

enum Size { Small, Large }

class SoldOut(string message, Exception inner) : InvalidOperationException(message, inner);

class Cart<T>
{
    public static int Reads;
    public List<T> Items { get; } = [];
    public int Costly => ++Reads;
    public string Owner { get; set; } = "Ada";

    public void Add(T item) => Items.Add(item); // @one
    public void Add(T item, int times) => Items.Add(item); // @times
    public void Add(List<string> names, int? limit) => Owner = names[0]; // @names
    public U Map<U>(U value) => value; // @map1
    public U Map<U, V>(U value, V other) => value; // @map2
}

class Program
{
    static void Values()
    {
        var cart = new Cart<Item>();
        cart.Items.Add(new Item("tea", 2.5m));
        var stock = new Dictionary<string, int> { ["tea"] = 3, ["gone"] = 0, ["jam"] = 1 };
        stock.Remove("gone");
        int[] counts = [1, 2, 3];
        var sizes = new List<Size> { Size.Large };
        int? none = null, some = 4;
        var tags = new HashSet<string> { "new" };
        var queue = new Queue<int>([1, 2]);
        var stack = new Stack<int>([1, 2]);
        var pair = (counts[0], "a\"b");
        TimeSpan? day = new TimeSpan(1, 2, 3);
        object boxed = 'x';
        var note = new { Id = 7 };
        stock["jam"] = 5; // @values
        cart.Items[0] = cart.Items[0] with { Price = 3m };
        sizes.Add(Size.Small);
        Console.WriteLine($"reads {Cart<Item>.Reads} jam {stock["jam"]} {none}{some}"); // @reads
    }

    static void Calls()
    {
        var cart = new Cart<int>();
        cart.Add(1);
        cart.Add(1, 2);
        cart.Add(["Bo"], null);
        cart.Map(1);
        cart.Map(1, 2);
        int Twice(int n) => 2 * n; // @local
        Twice(1);
    }

    static async Task<int> Fetch(int id)
    { // @async
        int before = id + 1;
        await Task.Delay(20); // @await
        return before; // @resumed
    }

    static void Sell()
    {
        try
        {
            int.Parse("many"); // @parse
        }
        catch (FormatException error)
        {
            throw new SoldOut("no tea", error); // @throw
        }
    }

    static async Task Main(string[] args)
    {
        Values();
        Calls();
        await Fetch(1);
        try
        {
            Sell();
        }
        catch (SoldOut) when (args.Length == 0)
        {
            Console.WriteLine("caught");
        }
    }
}
