// The longest stretch that two texts share.
static Match Longest(string left, string right)
{
    int rows = left.Length, columns = right.Length, pairs = 0, hits = 0, run = 0, i = 0, j = 0;
    int[] previous = new int[64], current = new int[64];
    var best = new Match();
    char letter;
    for (i = 0; i < rows; i++)
    {
        letter = left[i]; // @start
        for (j = 0; j < columns; j++)
        {
            pairs += 1;
            run = letter == right[j] ? previous[j] + 1 : 0;
            current[j + 1] = run;
            hits += run > 0 ? 1 : 0;
            if (run > best.Size)
                best = new Match { A = i - run + 1, B = j - run + 1, Size = run };
        }
        current.CopyTo(previous, 0);
    }
    return best;
}

System.Console.WriteLine(Longest("the quick brown fox jumps over the lazy dog", "the quack brawn fix jumps over a hazy log").Size);

class Match { public int A, B, Size; }
