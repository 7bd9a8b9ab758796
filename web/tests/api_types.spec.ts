import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import { expect, test } from "./fixtures";

interface Schema {
  $ref?: string;
  anyOf?: Schema[];
  enum?: string[];
  type?: string | string[];
  items?: Schema;
  properties?: Record<string, Schema>;
}

function typeOf(schema: Schema): string {
  const { $ref, anyOf, type = [], items = {}, properties = {} } = schema;
  if ($ref) return $ref.replace(/.*\//, "");
  if (schema.enum) return schema.enum.map((name) => JSON.stringify(name)).join(" | ");
  if (anyOf) return anyOf.map(typeOf).join(" | ");
  if (Array.isArray(type)) return type.map((each) => typeOf({ ...schema, type: each })).join(" | ");
  if (type === "array") return `(${typeOf(items)})[]`;
  if (type === "object")
    return `{ ${Object.entries(properties)
      .map(([name, field]) => `"${name}": ${typeOf(field)}`)
      .join("; ")} }`;
  return type === "integer" ? "number" : type;
}

test("whatever openapi.json allows fits the page's type of the same name", async ({ hub }, info) => {
  const { components } = await hub.get<{ components: { schemas: Record<string, Schema> } }>("openapi.json");
  const folder = join(import.meta.dirname, "../src/api");
  const checks = readdirSync(folder)
    .filter((file) => file.endsWith("_types.ts"))
    .flatMap((file) =>
      [...readFileSync(join(folder, file), "utf8").matchAll(/export interface (\w+)/g)].map(
        ([, name = ""]) =>
          `export const as${name} = (answer: ${name}): import("${join(folder, file.slice(0, -3))}").${name} => answer;`,
      ),
    );
  expect(checks.length).toBeGreaterThan(40);
  const types = Object.entries(components.schemas).map(([name, schema]) => `type ${name} = ${typeOf(schema)};`);
  const source = info.outputPath("check.ts");
  writeFileSync(source, [...types, ...checks].join("\n"));
  const program = ts.createProgram([source], { strict: true, lib: ["lib.es5.d.ts"], types: [] });
  expect(
    ts.getPreEmitDiagnostics(program).map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, "\n")),
  ).toEqual([]);
});
