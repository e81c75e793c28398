// The longest stretch that two texts share.
function longest(left, right) {
  let rows = left.length, columns = right.length, pairs = 0, hits = 0, run = 0, i = 0, j = 0, letter = "";
  let previous = new Array(64).fill(0), current = new Array(64).fill(0);
  let best = { a: 0, b: 0, size: 0 };
  for (i = 0; i < rows; i++) {
    letter = left[i]; // @start
    for (j = 0; j < columns; j++) {
      pairs += 1;
      run = letter === right[j] ? previous[j] + 1 : 0;
      current[j + 1] = run;
      hits += run > 0;
      if (run > best.size)
        best = { a: i - run + 1, b: j - run + 1, size: run };
    }
    previous = current.slice();
  }
  return best;
}

console.log(longest("the quick brown fox jumps over the lazy dog", "the quack brawn fix jumps over a hazy log").size);
