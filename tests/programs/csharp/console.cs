using System;
using System.IO;
using Microsoft.Win32.SafeHandles;

class Prompts
{
    static int Main(string[] args)
    {
        foreach (string argument in args)
            Console.WriteLine($"arg [{argument}]");
        Console.WriteLine($"env [{Environment.GetEnvironmentVariable("DEA_SAMPLE") ?? "unset"}]");
        Console.WriteLine($"cwd [{Environment.CurrentDirectory}]");
        Console.WriteLine($"tty [{(Console.IsInputRedirected ? 0 : 1)}]");
        Console.Error.WriteLine("complaint");
        var input = new StreamReader(new FileStream(new SafeFileHandle(0, false), FileAccess.Read));
        int lines = 0;
        while (true)
        {
            Console.Write("name? ");
            string line = input.ReadLine(); // @read
            if (line == null)
                break;
            lines += 1; // @count
            Console.WriteLine($"hello {line}");
        }
        return lines;
    }
}
