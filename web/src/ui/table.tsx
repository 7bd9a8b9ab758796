import type { ComponentChildren } from "preact";
import { ABSENT } from "../format";
import { Empty } from "./layout";
import { useKeptFocus } from "./use_kept_focus";

export interface Column<Row> {
  name: string;
  cell: (row: Row) => ComponentChildren;
  /** A number stands at the right. Prose wraps, and on a phone has a line to itself. */
  kind?: "number" | "prose";
}

interface Props<Row> {
  columns: (Column<Row> | false)[];
  rows: Row[];
  keyOf: (row: Row, position: number) => string | number;
  empty: string;
  isMarked?: (row: Row, position: number) => boolean;
}

export function Table<Row>({ columns, rows, keyOf, empty, isMarked }: Props<Row>) {
  useKeptFocus();
  if (rows.length === 0) return <Empty>{empty}</Empty>;
  const shown = columns.filter((column) => column !== false);
  return (
    <div class="table" tabIndex={0}>
      <table>
        <thead>
          <tr>
            {shown.map(({ name, kind }) => (
              <th key={name} scope="col" class={kind}>
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, position) => (
            <tr key={keyOf(row, position)} aria-current={isMarked?.(row, position) ? "true" : undefined}>
              {shown.map(({ name, kind, cell }) => (
                <td key={name} class={kind} data-name={name}>
                  {cell(row) ?? ABSENT}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
