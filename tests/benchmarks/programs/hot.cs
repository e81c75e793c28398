using System;
using System.Linq;

record Order(int Id, int Total);

static class Hot
{
    static long total;

    static void Main()
    {
        var orders = Enumerable.Range(1, 100).Select(id => new Order(id, 2 * id)).ToList();
        Loop(); // @start
        Console.WriteLine(orders.Count);
    }

    static void Loop()
    {
        for (int index = 0; index <= 4096; index++)
        {
            total += index; // @hot
        }
    }
}
