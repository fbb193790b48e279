import type { FormField } from '@tenon-mcp/protocol/schema';

export interface Choice {
  value: string;
  title: string;
}

/** The options of a form's field, in whichever of the four ways it gives them. */
export function choicesOf(field: FormField): Choice[] | undefined {
  const source = field.type === 'array' ? field.items : field;
  const titled = 'anyOf' in source ? source.anyOf : 'oneOf' in source ? source.oneOf : undefined;
  if (titled) return titled.map(({ const: value, title }) => ({ value, title }));
  const titles = 'enumNames' in source ? source.enumNames : undefined;
  return 'enum' in source
    ? source.enum?.map((value, index) => ({ value, title: titles?.[index] ?? value }))
    : undefined;
}
