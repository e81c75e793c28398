using System;

class Calls
{
    static int square(int n)
    {
        int product = n * n; // @square
        return product;
    }

    static int add(int a, int b) => a + b; // @add

    static int descend(int level)
    {
        if (level == 0)
            return 0; // @bottom
        return descend(level - 1) + 1; // @recurse
    }

    static void Main()
    {
        int side = 3; // @side
        int area = square(side); // @area
        int both = add(square(2), square(5)); // @both
        Console.WriteLine(area); // @library
        int depth = descend(990); // @descend
        Console.WriteLine(both + depth); // @last
    }
}
