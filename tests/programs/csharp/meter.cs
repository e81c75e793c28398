using System;
using System.IO;
using System.Linq;
using System.Reflection.Metadata;

[assembly: MetadataUpdateHandler(typeof(Meter))]

static class Meter
{
    static int total;

    static int Charge(int units)
    {
        var cost = units - 1;
        return cost; // @charge
    }

    static readonly Func<int, int> Tax = cost => cost + 10; // @tax

    static void Add(int units)
    {
        total += Tax(Charge(units)); // @add
        Console.WriteLine($"total {total}"); // @total
    }

    static void ClearCache(Type[] types) => Console.WriteLine("cleared");

    // A line is a number, or else the files of an edit, which only a program with no debugger may apply itself.
    static void Main()
    {
        while (Console.ReadLine()?.Split('\t') is string[] words)
            if (words.Length == 1)
                Add(int.Parse(words[0]));
            else if (words.Select(File.ReadAllBytes).ToArray() is [var metadata, var il, var symbols, ..])
                MetadataUpdater.ApplyUpdate(typeof(Meter).Assembly, metadata, il, symbols);
    }
}
