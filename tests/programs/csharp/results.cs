using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;

record Line(string Name, int Price);

class Results
{
    static int issued;

    static int Find(int[] values, int wanted)
    { // @find
        for (int i = 0; i < values.Length; i++)
            if (values[i] == wanted) return i;
        return -1;
    }

    static int Twice(int n) => 2 * n; // @twice

    static double Widen(int n) => Twice(n) + 1; // @widen

    static Line Make(string name)
    {
        return new Line(name.ToUpper(), 3); // @make
    }

    static int Sum(IEnumerable<Line> lines) => lines.Sum(line => line.Price); // @sum

    static int Issue() => ++issued;

    static int Ticket() => Issue() + 100; // @ticket

    static long Factorial(int n)
    {
        if (n < 2) return 1;
        return n * Factorial(n - 1);
    }

    static IEnumerable<Line> Issued()
    {
        yield return new Line("lazy", Issue());
    }

    static readonly TaskCompletionSource quoted = new();
    static readonly Task packing = new(() => Twice(5)); // @pack

    static async Task<int> Price(int id)
    {
        await quoted.Task;
        int net = id * 10; // @price
        return net + 1;
    }

    static async Task Checkout(string buyer)
    {
        for (int attempt = 0; attempt < 1; attempt++)
            await Task.CompletedTask;
        var cart = new List<int> { 4 };
        int[] prices = await Task.WhenAll(Price(cart[0])); // @checkout
        await packing; // @packing
    }

    static async Task Shop() => await Checkout("Ada"); // @shop

    static readonly TaskCompletionSource counted = new();

    static async ValueTask<int> Stock()
    {
        await counted.Task;
        return issued * 3; // @stock
    }

    static async Task Restock()
    {
        int left = await Stock();
        Console.WriteLine(left);
    }

    static void Main()
    {
        Find([5, 6, 7], 7);
        Widen(3);
        Sum([Make("tea")]);
        Sum(Issued());
        Ticket();
        Factorial(3);
        _ = Shop();
        quoted.SetResult(); // @quote
        packing.RunSynchronously();
        _ = Restock();
        counted.SetResult();
    }
}
