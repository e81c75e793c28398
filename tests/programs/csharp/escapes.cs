using System;
using System.Diagnostics;
using System.Threading.Tasks;
using Xunit;

// Prints, for each way of calling, the method in which an exception was first known to be leaving for the library.
static class Program
{
    static async Task Early() => throw new FormatException();

    static async Task Late()
    {
        await Task.Delay(1);
        while (!awaited)
            await Task.Delay(1);
        throw new FormatException();
    }

    static async Task AwaitsLate() => await Late();
    static async Task AwaitsEarly() => await Early().ConfigureAwait(false);
    static Task Returns() { return Early(); }
    static async Task Catches() { try { await Late(); } catch (FormatException) { } throw new TimeoutException(); }
    static async Task Keeps() { Task task = Early(); await task; }
    static async Task Gathers() => await Task.WhenAll(Late(), Task.Delay(1));

    static volatile bool awaited;
    static string verdict;

    static string Thrower()
    {
        var types = Array.ConvertAll(new StackTrace().GetFrames(), it => it.GetMethod().DeclaringType.Name);
        return Array.Find(types, it => it.Contains(">d__")).Split('<', '>')[1];
    }

    static async Task Main()
    {
        Dea.Awaiters.Track();
        AppDomain.CurrentDomain.FirstChanceException += (_, thrown) =>
        {
            if (Dea.Escapes.WillLeave(thrown.Exception))
                verdict += " " + Thrower();
        };
        foreach (Func<Task> call in new Func<Task>[] { Early, Late, AwaitsLate, AwaitsEarly, Returns, Catches, Keeps, Gathers })
        {
            (verdict, awaited) = (call.Method.Name, false);
            Task task = Assert.ThrowsAsync<Exception>(call);
            awaited = true;
            await task;
            Console.WriteLine(verdict);
        }
    }
}
