// Runs in the debugged program. It is compiled along with each expression, in a namespace of that expression's own.
namespace DeaExpression
{
    using System;
    using System.Collections;
    using System.Collections.Generic;
    using System.Linq;
    using System.Runtime.Loader;

    /// <summary>Collects a frame's variables, evaluates the expression on them, and keeps the result.</summary>
    /// <remarks>A debugger drives it in one chain of calls: <c>Begin().Of&lt;a&gt;()[a].Null().Run()</c>.</remarks>
    public sealed partial class Evaluation
    {
        const int MaxItems = 100_000;

        /// <summary>
        /// Holds the last value in a field of its own type, for netcoredbg, which shows no boxed number.
        /// </summary>
        public static object Result;

        /// <summary>The last value, for a debugger that goes by declared types.</summary>
        public static object Boxed;

        readonly List<object> values = new List<object>();

        // The program may have loaded its assemblies into contexts of their own, as it does with plugins.
        static Evaluation() =>
            AssemblyLoadContext.GetLoadContext(typeof(Evaluation).Assembly).Resolving += (_, wanted) =>
                AppDomain.CurrentDomain.GetAssemblies().LastOrDefault(it => it.GetName().Name == wanted.Name);

        public static Evaluation Begin() => new Evaluation();

        public Slot<T> Of<T>() => new Slot<T> { Owner = this };

        public Evaluation Put(object value)
        {
            values.Add(value);
            return this;
        }

        public Evaluation Null() => Put(null);

        /// <summary>Turns the last value, a number, into an enum.</summary>
        public Evaluation As<T>()
        {
            values[values.Count - 1] = Enum.ToObject(typeof(T), values[values.Count - 1]);
            return this;
        }

        /// <summary>Answers "true", "false", "void", "value" or "items"; or with "!" and what was thrown.</summary>
        public string Run()
        {
            try
            {
                return Compute(values.ToArray());
            }
            catch (Exception error)
            {
                return "!" + error.GetType().Name + ": " + error.Message;
            }
        }

        public static string Keep<T>(T value)
        {
            Boxed = Enumerate(value);
            Result = IsLazy(value) ? new Box<object> { Value = Boxed } : (object)new Box<T> { Value = value };
            return value is bool truth ? (truth ? "true" : "false") : IsLazy(value) ? "items" : "value";
        }

        public static string Keep<T>(Span<T> span) => Keep((ReadOnlySpan<T>)span);

        public static string Keep<T>(ReadOnlySpan<T> span) =>
            typeof(T) == typeof(char) ? Keep(span.ToString()) : Keep(span.ToArray());

        /// <summary>Says whether a value is a query or an iterator, whose fields do not tell its elements.</summary>
        static bool IsLazy(object value) =>
            value is IQueryable
            || (value is IEnumerable && (value.GetType().Namespace == "System.Linq" || value.GetType().Name[0] == '<'));

        /// <summary>Runs a query into an array. A group becomes a pair of its key and its elements.</summary>
        static object Enumerate(object value)
        {
            if (!IsLazy(value))
                return value;
            var items = ((IEnumerable)value).Cast<object>().Take(MaxItems + 1).Select(Enumerate).ToArray();
            if (items.Length > MaxItems)
                throw new InvalidOperationException($"It has more than {MaxItems} elements. Add .Take(n) or .Count()");
            var types = items.Select(it => it?.GetType()).Distinct().ToArray();
            var declared = value.GetType().GetInterfaces().FirstOrDefault(it => it.Name == "IEnumerable`1");
            var element = types.Length == 0 ? declared?.GenericTypeArguments[0] : types.Length == 1 ? types[0] : null;
            var array = Array.CreateInstance(element ?? typeof(object), items.Length);
            Array.Copy(items, array, items.Length);
            var group = value.GetType().GetInterfaces().FirstOrDefault(it => it.Name == "IGrouping`2");
            if (group == null)
                return array;
            var pair = typeof(ValueTuple<,>).MakeGenericType(group.GenericTypeArguments[0], array.GetType());
            return Activator.CreateInstance(pair, group.GetProperty("Key").GetValue(value), array);
        }
    }

    /// <summary>Takes a value of any type. netcoredbg converts no argument, not even to <c>object</c>.</summary>
    public sealed class Slot<T>
    {
        public Evaluation Owner;

        public Evaluation this[T value] => Owner.Put(value);
    }

    public sealed class Box<T>
    {
        public T Value;
    }
}

namespace System.Runtime.CompilerServices
{
    /// <summary>The runtime knows this by its name, and lets the assembly that bears it use private members.</summary>
    [AttributeUsage(AttributeTargets.Assembly, AllowMultiple = true)]
    sealed class IgnoresAccessChecksToAttribute : Attribute
    {
        public IgnoresAccessChecksToAttribute(string assemblyName) { }
    }
}
