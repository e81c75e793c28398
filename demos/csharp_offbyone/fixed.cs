// Adds up 0 to 9,999. It should print 49995000.
static int Checksum()
{
    int total = 0;
    for (int index = 0; index < 10_000; index++)
    {
        int item = index;
        total += item;
    }
    return total;
}

System.Console.WriteLine(Checksum());
