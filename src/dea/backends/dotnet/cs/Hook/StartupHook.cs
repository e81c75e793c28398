using System;
using System.Diagnostics;
using System.IO;
using System.Net.Sockets;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Threading;
using Dea;

/// <summary>
/// Runs before Main in each .NET process of a command, and holds it until dea has attached a debugger or let it go.
/// The runtime finds it through DOTNET_STARTUP_HOOKS, by this name.
/// </summary>
[DebuggerNonUserCode]
static class StartupHook
{
    const int Tests = 't';

    public static void Initialize()
    {
        try
        {
            if (MainAssembly() is string main)
                Join(main);
        }
        catch (Exception)
        {
            // The server has gone, or this runtime is too old for the hook. The process runs free.
        }
    }

    /// <summary>Finds the assembly that the process is for, or null for one of the SDK's own tools.</summary>
    static string? MainAssembly()
    {
        string runtime = Path.GetDirectoryName(typeof(object).Assembly.Location)!;
        string sdk = Path.GetFullPath(Path.Combine(runtime, "..", "..", "..", "sdk")) + Path.DirectorySeparatorChar;
        // A host such as VSTest's is started with the dependency file of the assembly that it will load.
        string dependencies = (AppContext.GetData("APP_CONTEXT_DEPS_FILES") as string ?? "").Split(';')[0];
        string hosted = Path.ChangeExtension(Path.ChangeExtension(dependencies, null), "dll");
        string? main = File.Exists(hosted) ? Path.GetFullPath(hosted) : Assembly.GetEntryAssembly()?.Location;
        return string.IsNullOrEmpty(main) || main.StartsWith(sdk, StringComparison.Ordinal) ? null : main;
    }

    [MethodImpl(MethodImplOptions.NoInlining)] // so that the SDK's tools load no sockets for it
    static void Join(string main)
    {
        using Socket server = Server.Tell("start", main);
        int answer = Server.Answer(server);
        while (!Debugger.IsAttached)
            if (server.Poll(microSeconds: 5000, SelectMode.SelectRead)) // dea has hung up
                return;

        // A new thread is held until the debugger has seen it, and so has bound its breakpoints in what is loaded.
        var thread = new Thread(Thread.MemoryBarrier);
        thread.Start();
        thread.Join();
        if (answer == Tests)
            Failures.Watch();
    }
}
