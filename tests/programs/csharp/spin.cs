using System;
using System.Threading;

class Spin
{
    static int tick(int ticks)
    {
        return ticks + 1; // @tick
    }

    static int spin()
    {
        int ticks = 0;
        int running = 1;
        Console.WriteLine("spinning");
        while (running != 0)
        {
            ticks = tick(ticks); // @loop
            Thread.Sleep(2);
        }
        return 7;
    }

    static void Main()
    {
        int result = spin(); // @spin
        Console.WriteLine(result); // @after
    }
}
