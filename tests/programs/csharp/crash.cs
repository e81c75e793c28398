using System;

class Crash
{
    static int fetch(int[] table, int slot)
    {
        return table[slot]; // @fault
    }

    static void Main()
    {
        Console.WriteLine("before");
        Console.WriteLine(fetch(null, 4)); // @call
    }
}
