import * as z from 'zod';
import type { Path } from './problems';

/** The part of JSON Schema that the settings and plan schemas come to. */
export interface JsonSchema {
  type?: string;
  description?: string;
  properties?: Record<string, JsonSchema>;
  additionalProperties?: JsonSchema | false;
  items?: JsonSchema;
  enum?: string[];
  examples?: string[];
}

const converted = new Map<z.ZodType, JsonSchema>();

export function jsonSchemaOf(schema: z.ZodType): JsonSchema {
  const found = converted.get(schema) ?? (z.toJSONSchema(schema, { io: 'input' }) as JsonSchema);
  converted.set(schema, found);
  return found;
}

/** What may stand at a path; undefined when nothing may. */
export function schemaAt(root: z.ZodType, path: Path): JsonSchema | undefined {
  return path.reduce<JsonSchema | undefined>((schema, key) => {
    if (typeof key !== 'string') return schema?.items;
    if (schema?.properties && Object.hasOwn(schema.properties, key)) return schema.properties[key];
    return schema?.additionalProperties || undefined;
  }, jsonSchemaOf(root));
}

export function keysAt(root: z.ZodType, path: Path): string[] {
  return Object.keys(schemaAt(root, path)?.properties ?? {});
}
