using System;
using System.Diagnostics;

namespace Dea;

/// <summary>The only code of the hook that counts as the user's, since netcoredbg ignores a break in any other.</summary>
static class Stop
{
    [ThreadStatic] static bool odd;

    /// <summary>Stops the debugger, through which dea reads the argument.</summary>
    public static void At(string report)
    {
        // netcoredbg also ignores a break on the line of the thread's last stop.
        if (odd = !odd)
            Debugger.Break();
        else
            Debugger.Break();
    }
}
