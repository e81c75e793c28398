using System;
using System.Diagnostics;

var child = Process.Start("setsid", "sleep 600");
Console.WriteLine($"child {child.Id}");
Console.ReadLine(); // @wait
