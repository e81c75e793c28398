using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Reflection;
using System.Runtime.ExceptionServices;
using System.Threading;

namespace Dea;

/// <summary>
/// Stops the debugger when an exception is thrown that will fail a test. No debugger can tell that by itself: an async
/// test catches everything for its task, and its variables are gone by the time that the runner hears of it.
/// </summary>
[DebuggerNonUserCode]
static class Failures
{
    const int MaxCauses = 3, Elsewhere = 255;
    const BindingFlags Hidden = BindingFlags.NonPublic | BindingFlags.Static;
    static readonly object Turn = new();
    [ThreadStatic] static bool busy;

    public static void Watch() => AppDomain.CurrentDomain.FirstChanceException += OnThrow;

    static void OnThrow(object? sender, FirstChanceExceptionEventArgs thrown)
    {
        if (busy)
            return;
        busy = true;
        try
        {
            Examine(thrown.Exception, new StackTrace(skipFrames: 1).GetFrames()!);
        }
        catch (Exception)
        {
            // Nothing that goes wrong here may change how the test ends.
        }
        finally
        {
            busy = false;
        }
    }

    static void Examine(Exception exception, StackFrame[] stack)
    {
        int depth = Tests.Find(stack, out MethodBase? test);
        if (test is null)
            TellIfFailed(exception is TargetInvocationException { InnerException: { } inner } ? inner : exception);
        else if (Handlers.Unless(exception, stack, depth) is { } doubts && Tests.Fails(test, exception))
            StopAt(Server.Encode([string.Join('\n', doubts), .. Report(test, exception)]));
    }

    /// <summary>Names a test whose exception has reached the runner, in case a handler had seemed to take it.</summary>
    static void TellIfFailed(Exception exception)
    {
        Tests.Find(new StackTrace(exception).GetFrames()!, out MethodBase? test);
        if (test is not null && Tests.Fails(test, exception))
            Server.Ask(["failed", .. Report(test, exception)]);
    }

    /// <summary>Gives the exception's id and the test's name; then its type, message and trace, and each cause's.</summary>
    static string[] Report(MethodBase test, Exception exception)
    {
        var fields = new List<string> { $"{Handlers.Id(exception)}", Tests.Name(test) };
        Exception? it = exception;
        for (int causes = 0; it is not null && causes <= MaxCauses; it = it.InnerException, causes++)
            fields.AddRange([it.GetType().Name, it.Message ?? "", it.StackTrace ?? ""]);
        return fields.ToArray();
    }

    /// <summary>Stops for one test at a time, and only while the program runs.</summary>
    static void StopAt(string report)
    {
        if (IsEvaluating())
            return;
        lock (Turn)
            if (!IsEvaluating()) // which waits out any stop that has come meanwhile
                Stop.At(report);
    }

    /// <summary>
    /// Says whether the debugger has called this code: only then can a thread that dea looks at ask twice during one
    /// stop. Any other waits here for the stop to end, since SharpDbg lets all threads run while it evaluates.
    /// </summary>
    static bool IsEvaluating()
    {
        string thread = $"{typeof(Thread).GetProperty("CurrentOSThreadId", Hidden)?.GetValue(null)}";
        for (int earlier = 0, stop; (stop = Server.Ask("stop", thread)) > 0; earlier = stop)
            if (stop == Elsewhere)
                Thread.Sleep(20);
            else if (stop == earlier)
                return true;
        return false;
    }
}
