using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using Money = System.Decimal;

namespace Depot
{
    enum Status { Open, Paid }
    record Order(int Id, Money Total, Status Status);
    abstract class Shape { }
    class Circle : Shape { public double Radius = 1.5; }
    class Square : Shape { }

    class Ledger(int rate)
    {
        static int made;
        readonly List<Order> orders = [new(1, 50, Status.Open), new(2, 150, Status.Paid), new(3, 250, Status.Paid)];
        Status Status => Status.Paid;
        int Next() => ++made * rate;

        void Review(ref int limit)
        {
            const int Most = 9;
            static int Twice(int n) => 2 * n;
            Shape shape = new Circle();
            object boxed = Status.Paid;
            string none = null;
            (int Low, int High) range = (1, Twice(2));
            var sizes = orders.Select(it => new { it.Id, Big = it.Total > range.High * 25 }).ToList();
            Span<int> digits = new[] { 4, 2 };
            Serve(new() { ["this"] = this, ["limit"] = limit, ["shape"] = shape, ["boxed"] = boxed, ["none"] = none, // @review
                ["range"] = range, ["sizes"] = sizes, ["digits"] = digits.ToArray() });
            foreach (var order in orders)
                limit += order.Id; // @each
        }

        // Plays the debugger's part. Each line names a compiled expression, and then the variables that it takes.
        static void Serve(Dictionary<string, object> variables)
        {
            while (Console.ReadLine()?.Split('\t') is [var path, .. var names])
            {
                var type = Assembly.LoadFile(path).GetTypes().First(it => it.Name == "Evaluation");
                var evaluation = Activator.CreateInstance(type);
                foreach (var name in names)
                    type.GetMethod("Put", [typeof(object)]).Invoke(evaluation, [variables[name]]);
                var said = (string)type.GetMethod("Run").Invoke(evaluation, null);
                Console.WriteLine(said[0] == '!' || said == "void" ? said : Show(type.GetField("Boxed").GetValue(null)));
            }
        }

        static string Show(object value) => value switch
        {
            Array items => $"[{string.Join(", ", items.Cast<object>().Select(Show))}]",
            System.Runtime.CompilerServices.ITuple pair => $"({Show(pair[0])}, {Show(pair[1])})",
            _ => $"{value}",
        };

        static void Main()
        {
            var limit = 100;
            new Ledger(7).Review(ref limit);
        }
    }
}
