using System;
using System.IO;
using System.IO.Pipes;
using System.Linq;
using System.Reflection;
using System.Threading;

/// <summary>
/// Runs in a program that takes edits. When dea connects, it has the frameworks drop what they have cached.
/// </summary>
/// <remarks>
/// The debugger can only do so itself on a thread that is stopped in code, and an idle server has none.
/// </remarks>
static class StartupHook
{
    public static void Initialize()
    {
        var name = Environment.GetEnvironmentVariable("DEA_RELOAD_PIPE") + Environment.ProcessId;
        new Thread(() => Serve(name)) { IsBackground = true, Name = "dea reload" }.Start();
    }

    static void Serve(string name)
    {
        try
        {
            using var pipe = new NamedPipeServerStream(name);
            for (; ; pipe.Disconnect())
            {
                pipe.WaitForConnection();
                CallHandlers();
            }
        }
        catch (Exception error) when (error is IOException or System.Net.Sockets.SocketException) // the session is over
        {
        }
    }

    static void CallHandlers()
    {
        var handlers = AppDomain.CurrentDomain.GetAssemblies().SelectMany(Handlers).ToList();
        foreach (var step in new[] { "ClearCache", "UpdateApplication" })
            foreach (var handler in handlers)
                try
                {
                    const BindingFlags Static = BindingFlags.Static | BindingFlags.Public | BindingFlags.NonPublic;
                    handler.GetMethod(step, Static, null, new[] { typeof(Type[]) }, null)
                        ?.Invoke(null, new object?[] { null });
                }
                catch (TargetInvocationException error)
                {
                    Console.Error.WriteLine(
                        $"{handler.Name}.{step} failed after a reload: {error.InnerException?.Message}");
                }
    }

    static Type[] Handlers(Assembly assembly)
    {
        try
        {
            return assembly.GetCustomAttributesData()
                .Where(it => it.AttributeType.Name == "MetadataUpdateHandlerAttribute")
                .Select(it => (Type)it.ConstructorArguments[0].Value!)
                .ToArray();
        }
        catch (Exception error) when (error is IOException or TypeLoadException)
        {
            return Type.EmptyTypes; // an attribute's assembly is not deployed
        }
    }
}
