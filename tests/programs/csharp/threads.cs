using System;
using System.Linq;
using System.Threading;

class Threads
{
    static readonly Barrier gate = new(3);

    static int work(int worker)
    {
        gate.SignalAndWait();
        int share = worker * 10; // @work
        gate.SignalAndWait(); // @meet
        return share;
    }

    static void Main()
    {
        var workers = new[] { 1, 2, 3 }.Select(worker => new Thread(() => work(worker))).ToList();
        workers.ForEach(thread => thread.Start());
        workers.ForEach(thread => thread.Join());
        Console.WriteLine("joined");
    }
}
