import * as z from 'zod';
import { stoppingEarly } from '../schema/collections.ts';

/** Where zod's other types keep the schemas that they hold. */
const HOLDERS = ['innerType', 'element', 'items', 'rest', 'options', 'left', 'right', 'valueType'];
/** Where they keep one that any number of values may meet. */
const REPEATED = ['element', 'rest', 'valueType', 'catchall'];

/** A copy of a schema in which every object refuses the members that zod would drop in silence. */
export class StrictSchema {
  readonly schema: z.ZodType;

  readonly #copies = new Map<z.ZodType, z.ZodType>();

  constructor(schema: z.ZodType) {
    this.schema = this.#copy(schema);
  }

  #copy(schema: z.ZodType): z.ZodType {
    const known = this.#copies.get(schema);
    if (known) return known;
    const inner = this.#inner(schema);
    const repeated = REPEATED.find((name) => inner[name] && !(inner[name] instanceof z.ZodNever));
    const copy = repeated
      ? stoppingEarly(inner[repeated] as z.ZodType, (item) =>
          cloneWith(schema, { ...inner, [repeated]: item }),
        )
      : cloneWith(schema, inner);
    this.#copies.set(schema, copy);
    return copy;
  }

  #inner(schema: z.ZodType): Record<string, unknown> {
    const copy = (inner: unknown): unknown => {
      if (Array.isArray(inner)) return inner.map(copy);
      return inner instanceof z.ZodType ? this.#copy(inner) : inner;
    };
    const definition = schema.def as unknown as Record<string, unknown>;
    switch (schema.type) {
      case 'object':
        return {
          shape: this.#shape((schema as z.ZodObject).shape),
          catchall: copy(definition.catchall) ?? z.never(),
        };
      // Its author has chosen a value for whatever does not fit, and an unknown member would bring that on.
      case 'catch':
        return {};
      case 'lazy':
        return { getter: (): unknown => copy((schema as z.ZodLazy).unwrap()) };
      case 'pipe': {
        // Only the side that the caller's value meets: the other may strip on purpose.
        const side = (definition.in as z.ZodType).type === 'transform' ? 'out' : 'in';
        return { [side]: copy(definition[side]) };
      }
      default: {
        const held = HOLDERS.filter((name) => definition[name]);
        return Object.fromEntries(held.map((name) => [name, copy(definition[name])]));
      }
    }
  }

  /** Getters, since an object may hold itself. */
  #shape(shape: Record<string, z.ZodType>): object {
    const copy = {};
    for (const [name, member] of Object.entries(shape)) {
      const get = (): z.ZodType => this.#copy(member);
      Object.defineProperty(copy, name, { get, enumerable: true });
    }
    return copy;
  }
}

function cloneWith(schema: z.ZodType, inner: Record<string, unknown>): z.ZodType {
  // Descriptors, because a default is a getter that must go on making fresh values.
  const members = Object.getOwnPropertyDescriptors(schema.def) as PropertyDescriptorMap;
  delete members._cachedInner;
  for (const [name, value] of Object.entries(inner)) {
    members[name] = { value, enumerable: true, configurable: true, writable: true };
  }
  return schema.clone(Object.defineProperties({}, members) as z.ZodType['def']);
}
