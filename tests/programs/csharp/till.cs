using System;
using System.Collections.Generic;
using System.Linq;

class Row { public int Id = 11; public void Bump() => Id++; }
class Sale : Row { public new int Id = 22; }
class Bag : System.Collections.ObjectModel.Collection<int> { }

class Till(int rate, string shop)
{
    void Values()
    {
        double sum = 0.3, tenth = 0.1;
        var note = new { Name = "tea", Price = 35 };
        var days = new Dictionary<DateOnly, int> { [new(2024, 11, 23)] = 1 };
        int[,] wide = { { 1, 2, 3 }, { 4, 5, 6 } };
        var (sale, bag, query) = (new Sale(), new Bag(), shop.Reverse());
        Func<string> name = () => "a";
        sum = tenth + 0.2; // @values
        rate++;
        sale.Bump();
        days[new(2024, 11, 23)]++;
        name = () => "b";
        Console.WriteLine(shop);
    }
    // @gap
    static void Show(int n)
    {
        Console.WriteLine(n); // @show
    }

    static int Price(string sku) => new Dictionary<string, int>()[sku]; // @price

    static void Loop(int[] sizes, System.Threading.CancellationToken token)
    {
        var log = new System.Text.StringBuilder();
        foreach (int size in sizes) // @header
        {
            int.TryParse("3", out int extra); // @parse
            log.Append(size + extra);
        }
    }

    static void Main()
    {
        Loop(new[] { 1, 2 }, default);
        new Till(19, "north").Values();
        int[] numbers = { 14, 15 };
        foreach (string text in new[] { "one", null, "three" })
            Console.WriteLine(text); // @text
        var tripled = numbers.Select(n => n * 3).ToList(); // @lambda
        tripled.ForEach(Show);
        Price("cake");
    }
}
