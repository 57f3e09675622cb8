// The difference between two lists, neither of which holds an item twice.

/**
 * The positions of a longest rising subsequence of the numbers that are not negative.
 * @param {number[]} numbers
 */
function longestRise(numbers) {
  /** @type {number[]} For each length, where the rise with the lowest end ends. */
  const ends = [];
  const previous = numbers.map((number, k) => {
    if (number < 0) return -1;
    let low = 0, high = ends.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (numbers[ends[middle]] < number) low = middle + 1;
      else high = middle;
    }
    ends[low] = k;
    return low > 0 ? ends[low - 1] : -1;
  });
  const rise = [];
  for (let k = ends.length > 0 ? ends[ends.length - 1] : -1; k >= 0; k = previous[k]) rise.push(k);
  return rise.reverse();
}

/**
 * Pairs of a position in `before` and one in `after`, in order.
 * An item that only one list has there has -1 in the other.
 * @param {number[]} before
 * @param {number[]} after
 */
export function align(before, after) {
  const positions = new Map(before.map((item, k) => [item, k + 1]));
  const earlier = after.map((item) => (positions.get(item) || 0) - 1);
  const pairs = [];
  let i = 0, j = 0;
  for (const kept of [...longestRise(earlier), after.length]) {
    while (i < (kept < after.length ? earlier[kept] : before.length)) pairs.push([i++, -1]);
    while (j < kept) pairs.push([-1, j++]);
    if (kept < after.length) pairs.push([i++, j++]);
  }
  return pairs;
}

/**
 * The text in three parts: the words at its start that `other` has too, the rest, and those at its end.
 * @param {string} text
 * @param {string} other
 */
export function splitAtChange(text, other) {
  const [ours, theirs] = [text, other].map((line) => line.split(/\b/));
  const most = Math.min(ours.length, theirs.length);
  let start = 0, end = 0;
  while (start < most && ours[start] === theirs[start]) ++start;
  while (start + end < most && ours[ours.length - 1 - end] === theirs[theirs.length - 1 - end]) ++end;
  const cut = ours.length - end;
  return [ours.slice(0, start), ours.slice(start, cut), ours.slice(cut)].map((words) => words.join(""));
}
