using System;
using System.Collections;
using System.Collections.Generic;
using System.Diagnostics;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;

namespace Dea;

/// <summary>
/// Finds the async methods that await the code on this thread. dea calls it through the debugger, at a stop.
/// It takes no lock, since a stopped thread may hold any.
/// </summary>
public static class Awaiters
{
    const BindingFlags Any = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Instance | BindingFlags.Static;
    const int MaxLinks = 200;

    /// <summary>The fields by which the runtime's kinds of continuation lead on to the task that they resume.</summary>
    static readonly string[] Links = { "_continuation", "m_action", "m_task", "m_completionAction" };

    /// <summary>The state machines of the last description, in its order. They do not outlive their tasks.</summary>
    static readonly List<WeakReference> described = new();

    /// <summary>Has the runtime list the tasks that have not ended, as it does for Visual Studio.</summary>
    internal static void Track() => typeof(Task).GetField("s_asyncDebuggingEnabled", Any)?.SetValue(null, true);

    /// <summary>
    /// Gives a chain for each task that may be the one on this thread, with `|` between chains and `/` between links.
    /// A link reads `TOKEN:STATE:ASSEMBLY`, and the first is the task itself. A chain ends in `/` if nothing waits for
    /// its last task yet.
    /// </summary>
    public static string Describe()
    {
        described.Clear();
        var chains = new List<string>();
        foreach (Task running in RunningHere())
        {
            var links = new List<string> { Link(StateMachineOf(running)) };
            Task last = running;
            for (int count = 0; count < MaxLinks && AwaiterOf(last) is Task task; count++, last = task)
                if (StateMachineOf(task) is object machine)
                    links.Add(Link(machine));
            if (Field(last, "m_continuationObject") is null)
                links.Add("");
            chains.Add(string.Join('/', links));
        }
        return string.Join('|', chains);
    }

    /// <summary>Lists the variables of a link of the last description. The debuggers hide such fields.</summary>
    public static object[] Locals(int link)
    {
        var found = new List<object>();
        AddLocals(described[link].Target, 0, found);
        return found.ToArray();
    }

    static string Link(object? machine)
    {
        described.Add(new WeakReference(machine));
        MethodInfo? body = machine?.GetType().GetMethod("MoveNext", Any);
        return $"{body?.MetadataToken ?? 0}:{Field(machine, "<>1__state") ?? -1}:{body?.Module.Name}";
    }

    internal static List<Task> RunningHere()
    {
        Type? resumed = null;
        foreach (StackFrame? frame in new StackTrace().GetFrames())
        {
            MethodBase? method = frame?.GetMethod();
            if (typeof(IAsyncStateMachine).IsAssignableFrom(method?.DeclaringType))
                resumed = method!.DeclaringType;
            else if (method?.DeclaringType?.Name.StartsWith("AsyncStateMachineBox", StringComparison.Ordinal) == true)
                return RunningAs(resumed);
            else if (method?.Name == "ExecuteWithThreadLocal" && Static("t_currentTask") is Task current)
                return new() { current };
        }
        return new();
    }

    static List<Task> RunningAs(Type? resumed)
    {
        var found = new List<Task>();
        foreach (Task task in (Static("s_currentActiveTasks") as IDictionary)?.Values ?? Array.Empty<Task>())
            if (StateMachineOf(task) is object machine && Field(machine, "<>1__state") is -1 or -2)
                if (machine.GetType().MetadataToken == resumed?.MetadataToken && machine.GetType().Module == resumed.Module)
                    found.Add(task);
        return found;
    }

    internal static MethodBase? BodyOf(Task task) => StateMachineOf(task)?.GetType().GetMethod("MoveNext", Any);

    internal static Task? AwaiterOf(Task task) =>
        TaskBehind(Field(Field(StateMachineOf(task), "<>v__promiseOfValueOrEnd"), "_continuationState")) // `await foreach`
        ?? TaskBehind(Field(task, "m_continuationObject"));

    static Task? TaskBehind(object? continuation)
    {
        switch (continuation)
        {
            case null or Task:
                return continuation as Task;
            case Action action:
                return action.Target?.GetType().Assembly == typeof(Task).Assembly ? TaskBehind(action.Target) : null;
            case List<object> several:
                return several.ConvertAll(TaskBehind).Find(task => task != null);
        }
        foreach (string link in Links)
            if (TaskBehind(Field(continuation, link)) is Task task)
                return task;
        return null;
    }

    static void AddLocals(object? holder, int outerSlot, List<object> found)
    {
        foreach (FieldInfo field in holder?.GetType().GetFields(Any & ~BindingFlags.Static) ?? Array.Empty<FieldInfo>())
        {
            // A local is `<name>5__SLOT`, a closure that holds some is `<>8__SLOT`, and a parameter keeps its name.
            string name = field.Name;
            int end = name.IndexOf('>');
            char kind = end < 0 ? '\0' : name[end + 1];
            int slot = outerSlot == 0 && name[0] == '<' && kind is '5' or '8' ? int.Parse(name[(end + 4)..]) : outerSlot;
            if (kind is '4' or '8' && field.FieldType.Name.StartsWith('<'))
                AddLocals(field.GetValue(holder), slot, found);
            else if (kind is '\0' or '4' or '5')
            {
                name = kind == '4' ? "this" : kind == '5' ? name[1..end] : name;
                Type local = typeof(Local<>).MakeGenericType(field.FieldType.IsPointer ? typeof(object) : field.FieldType);
                found.Add(Activator.CreateInstance(local, name, slot, field.GetValue(holder))!);
            }
        }
    }

    static object? StateMachineOf(Task task) => Field(task, "StateMachine") as IAsyncStateMachine;

    static object? Static(string name) => typeof(Task).GetField(name, Any)?.GetValue(null);

    static object? Field(object? holder, string name)
    {
        for (Type? type = holder?.GetType(); type != null; type = type.BaseType)
            if (type.GetField(name, Any | BindingFlags.DeclaredOnly) is FieldInfo field)
                return field.GetValue(holder);
        return null;
    }
}

/// <summary>Holds a variable under its own type, so that a debugger shows no box.</summary>
public class Local<T>(string name, int slot, T value)
{
    public readonly string Name = name;
    public readonly int Slot = slot;
    public readonly T Value = value;
}
