/** Few enough for any system's command line. */
const PATHS_AT_ONCE = 100;

export function inBatches<Item>(items: Item[]): Item[][] {
  return Array.from({ length: Math.ceil(items.length / PATHS_AT_ONCE) }, (_, index) =>
    items.slice(index * PATHS_AT_ONCE, (index + 1) * PATHS_AT_ONCE),
  );
}
