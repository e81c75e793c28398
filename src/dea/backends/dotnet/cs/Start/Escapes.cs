using System;
using System.Diagnostics;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;

namespace Dea;

/// <summary>
/// Serves `throw:escaping`. dea calls it through the debugger at a throw, since the adapters see nothing escape from an
/// async method, which catches all for its task.
/// </summary>
public static class Escapes
{
    /// <summary>The most bytes of code between a call and the `await` or the `return` of its result.</summary>
    const int Near = 7;
    static readonly ConditionalWeakTable<Exception, string> Reported = new();

    enum Use { Unknown, Awaited, Returned }

    /// <summary>Says whether this is the first time that it is asked of an exception.</summary>
    public static bool IsNew<T>(T exception) where T : Exception
    {
        bool isNew = !Reported.TryGetValue(exception, out _);
        Reported.AddOrUpdate(exception, "");
        return isNew;
    }

    /// <summary>Says whether a new exception is sure to pass from the user's async methods to a library.</summary>
    public static bool WillLeave<T>(T exception) where T : Exception =>
        Leaves(exception, new StackTrace().GetFrames()!) && IsNew(exception);

    static bool Leaves(Exception exception, StackFrame[] stack)
    {
        int depth = Array.FindIndex(stack, it => it.GetMethod() is { } method && Handlers.IsStateMachine(method));
        if (depth < 0 || !Handlers.IsUsers(stack[depth].GetMethod()!) || Handlers.Unless(exception, stack, depth) is not [])
            return false;
        int next = depth + 1;
        if (stack[next].GetMethod()?.Name != "Start") // it has been resumed, so its callers are not on the stack
            return Awaiters.RunningHere() is { Count: > 0 } tasks && tasks.TrueForAll(it => ReachesALibrary(exception, it));
        while (stack[next].GetMethod()?.Name == "Start")
            next++;
        for (MethodBase callee = stack[next++].GetMethod()!; next < stack.Length; next++)
        {
            if (stack[next].GetMethod() is not MethodBase caller || IsReflection(caller))
                continue;
            if (caller.DeclaringType is null) // a library has generated it, as ASP.NET does for a handler
                return true;
            if (!Handlers.IsUsers(caller))
                return IsLibrary(caller);
            if (UseOf(callee, caller, stack[next].GetILOffset()) is var use && use != Use.Returned)
                return use == Use.Awaited && Leaves(exception, stack[next..]);
            callee = caller;
        }
        return false;
    }

    static bool ReachesALibrary(Exception exception, Task task)
    {
        if (Awaiters.AwaiterOf(task) is not Task awaiter || Awaiters.BodyOf(awaiter) is not MethodBase body)
            return false;
        return Handlers.IsUsers(body) ? !Handlers.MayCatch(exception, body) && ReachesALibrary(exception, awaiter) : IsLibrary(body);
    }

    /// <summary>The runtime's own methods, such as `Task.Run` and `Select`, only hand a task back to their callers.</summary>
    static bool IsLibrary(MethodBase method) => !method.Module.Name.StartsWith("System.", StringComparison.Ordinal);

    static bool IsReflection(MethodBase method) =>
        method.DeclaringType?.Namespace == "System.Reflection" || method.Name.StartsWith("InvokeStub_", StringComparison.Ordinal);

    /// <summary>Reads what a method does with the task from the call that it is making.</summary>
    static Use UseOf(MethodBase callee, MethodBase caller, int offset)
    {
        byte[] code = caller.GetMethodBody()!.GetILAsByteArray()!;
        int call = Math.Max(offset, 0);
        while (call < code.Length && !(Called(caller, code, call) is string name && $".{callee.Name}".EndsWith($".{name}")))
            call++;
        for (int at = call + 5; at < Math.Min(call + 5 + Near, code.Length); at++)
            if (Called(caller, code, at) is string name)
                return name is "GetAwaiter" or "ConfigureAwait" && Handlers.IsStateMachine(caller) ? Use.Awaited : Use.Unknown;
        bool returnsATask = (caller as MethodInfo)?.ReturnType == (callee as MethodInfo)?.ReturnType;
        return returnsATask && call < code.Length && code.Length - (call + 5) <= Near ? Use.Returned : Use.Unknown;
    }

    /// <summary>Names the method that is called at a place, if a call is there.</summary>
    static string? Called(MethodBase caller, byte[] code, int at)
    {
        bool isCall = code[at] == OpCodes.Call.Value || code[at] == OpCodes.Callvirt.Value;
        if (!isCall || at + 5 > code.Length || code[at + 4] is not (0x06 or 0x0A or 0x2B)) // the tables of methods
            return null;
        try
        {
            Type[]? own = caller.IsGenericMethod ? caller.GetGenericArguments() : null;
            return caller.Module.ResolveMethod(BitConverter.ToInt32(code, at + 1), caller.DeclaringType!.GetGenericArguments(), own)?.Name;
        }
        catch (ArgumentException) // those bytes were parts of other instructions
        {
            return null;
        }
    }
}
