using System;
using System.Diagnostics;
using System.IO;
using System.Threading;
using Dea;

/// <summary>Runs before Main in a program that dea starts. The runtime finds it by this name.</summary>
static class StartupHook
{
    const string Hooks = "DOTNET_STARTUP_HOOKS";
    const string Suspend = "DOTNET_DefaultDiagnosticPortSuspend";
    static readonly TimeSpan AttachDeadline = TimeSpan.FromSeconds(10);

    public static void Initialize()
    {
        if (Environment.GetEnvironmentVariable("DEA_DOTNET_SOCKET") is null) // else it is one process of a command
        {
            if (Environment.GetEnvironmentVariable(Suspend) == "1")
                WaitForDebugger();
            RestoreEnvironment();
        }
        if (Debugger.IsAttached)
            Awaiters.Track();
    }

    /// <summary>Takes out what is meant for this process alone. A child would wait for ever for a debugger.</summary>
    static void RestoreEnvironment()
    {
        string[] hooks = (Environment.GetEnvironmentVariable(Hooks) ?? "").Split(Path.PathSeparator);
        Environment.SetEnvironmentVariable(Hooks, hooks.Length > 1 ? string.Join(Path.PathSeparator, hooks[1..]) : null);
        Environment.SetEnvironmentVariable(Suspend, null);
    }

    /// <summary>SharpDbg lets the runtime start while it attaches, and a short program could be over by then.</summary>
    static void WaitForDebugger()
    {
        for (var waited = Stopwatch.StartNew(); !Debugger.IsAttached && waited.Elapsed < AttachDeadline;)
            Thread.Sleep(2);

        // A new thread is held until the debugger has seen it, and so has bound its breakpoints in what is loaded.
        var thread = new Thread(Thread.MemoryBarrier);
        thread.Start();
        thread.Join();
    }
}
