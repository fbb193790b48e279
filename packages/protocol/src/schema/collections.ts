import * as z from 'zod';

/** zod goes on after a fault and keeps each, at up to 3 KB, so a small message could fill the heap. */
const MAX_FAULTS = 5000;
export const CUT_SHORT = 'has too many faults to check the rest';

type Payload = z.core.ParsePayload;

/** By the context that zod makes for each parse. */
const faultsIn = new WeakMap<object, number>();

/**
 * A list, record or the like that skips its remaining items once it has failed and the parse has
 * found enough faults. It accepts what `collect(item)` would. zod has no option for this.
 */
export function stoppingEarly<Item extends z.ZodType, Whole extends z.ZodType>(
  item: Item,
  collect: (item: Item) => Whole,
): Whole {
  let current: Payload | undefined;
  const skippable = runningAs(item, (payload, context) => {
    if (current?.issues.length && (faultsIn.get(context) ?? 0) > MAX_FAULTS) {
      // Aborted, so that no refinement sees the items that were not checked.
      if (!current.aborted) current.issues.push({ code: 'custom', message: CUT_SHORT, input: 0 });
      current.aborted = true;
      return payload;
    }
    const result = item._zod.run(payload, context);
    if ('issues' in result && result.issues.length > 0) {
      faultsIn.set(context, (faultsIn.get(context) ?? 0) + result.issues.length);
    }
    return result;
  });
  const whole = collect(skippable);
  return runningAs(whole, (payload, context) => {
    const outer = current;
    current = payload;
    try {
      return whole._zod.run(payload, context);
    } finally {
      current = outer;
    }
  });
}

function runningAs<Schema extends z.ZodType>(schema: Schema, run: Schema['_zod']['run']): Schema {
  const copy = schema.clone();
  copy._zod.run = run;
  return copy;
}

/** For what a client sends. */
export function listOf<Item extends z.ZodType>(item: Item): z.ZodArray<Item> {
  return stoppingEarly(item, (one) => z.array(one));
}

export function recordOf<Item extends z.ZodType>(item: Item): z.ZodRecord<z.ZodString, Item> {
  return stoppingEarly(item, (one) => z.record(z.string(), one));
}
