using System;
using System.Linq;

class Address { public int floor = 2, zip = 1000; }
class Customer { public int age = 30; public Address address = new(); }
class Order { public int id = 1; public Customer customer = new(); }

class Data
{
    static void Main(string[] args)
    {
        int where = int.Parse(args[0]);
        var numbers = Enumerable.Range(0, 100_000).ToList();
        var order = new Order();
        string text = new('x', 1_000_000);
        numbers[where] = -1; // @element
        order.customer.address.zip = 2000; // @field
        Console.WriteLine($"{numbers[0]} {order.id} {text.Length}"); // @done
    }
}
